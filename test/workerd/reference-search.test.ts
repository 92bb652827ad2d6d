import { expect, test } from "vitest";
import { endpointsOf } from "../../src/console/reference/document.ts";
import { searchOver } from "../../src/console/reference/search.ts";
import { openApiDocument } from "../../src/edge/http/openapi.ts";

const search = searchOver(endpointsOf(openApiDocument("https://paddock.test")));

test.each([
  ["delete sandbox", "delete"],
  ["remove a sandbox", "delete"],
  ["run command", "exec"],
  ["list sandboxes", "listSandboxes"],
  ["create sandb", "createSandbox"],
  ["pull request", "openPullRequest"],
  ["kill process", "killProcess"],
  ["read file", "readFile"],
  ["WHOAMI", "whoAmI"],
  ["POST /git/push", "gitPush"],
  ["no such thing", undefined],
])("the first match for %j is %s", (query, first) => expect(search(query)[0]?.operationId).toBe(first));

import { createConfig, lintFromString } from "@redocly/openapi-core";
import { expect, test } from "vitest";
import { platform } from "./support/paddock.ts";

// It is here because the linter needs Node, and the document needs the Worker.
const document = await (await fetch(`${platform.url}/openapi.json`)).json();

test("the OpenAPI document passes Redocly's recommended rules", async () => {
  expect(document.servers).toEqual([{ url: platform.url }]);
  const config = await createConfig({ extends: ["recommended"] });
  const problems = await lintFromString({ source: JSON.stringify(document), absoluteRef: "/openapi.json", config });
  expect(problems.map(({ severity, ruleId, location }) => `${severity} ${ruleId} ${location[0].pointer}`)).toEqual([]);
});

test("the main calls have examples", () => {
  const operations = Object.values(document.paths).flatMap(Object.values);
  const shown = operations.filter(({ requestBody }) => requestBody?.content["application/json"]?.example);
  expect(shown.map(({ operationId }) => operationId)).toEqual(
    expect.arrayContaining(["createSandbox", "exec", "createSession", "submitTurn", "openPullRequest", "createToken"]),
  );
});

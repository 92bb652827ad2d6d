import { hash } from "node:crypto";
import { afterAll, expect, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { builtInRules } from "../../../src/policy/built-in-rules.ts";
import { decide } from "../../../src/policy/decide.ts";
import { mockBuiltIn, serving, zipOf } from "../../e2e/toolchains/support.ts";
import { languageWorld, TIMEOUT } from "./support.ts";

const MODULE = "vanity.test/Greeting";
const GO_MOD = `module ${MODULE}\n`;
const SOURCES = {
  [`${MODULE}@v1.0.0/go.mod`]: GO_MOD,
  [`${MODULE}@v1.0.0/words/words.go`]: 'package words\n\nconst Hello = "hello"\n',
};
const STORED = "/proxy-golang-org-prod/1-greeting-v1.0.0.zip?Signature=made-up";

function checksum(files) {
  const lines = Object.entries(files).map(([name, text]) => `${hash("sha256", text)}  ${name}\n`);
  return `h1:${hash("sha256", lines.join(""), "base64")}`;
}

const { paddock, expectTaskToPass, installed } = await languageWorld(["go=1.23"]);
const described = serving({
  "/vanity.test/!greeting/@v/list": "v1.0.0\n",
  "/vanity.test/!greeting/@v/v1.0.0.info": '{"Version": "v1.0.0"}',
  "/vanity.test/!greeting/@v/v1.0.0.mod": GO_MOD,
});
// As Go's proxy does for a large module, it sends the client to its storage.
const proxy = await mockBuiltIn(paddock, "go", (request, response) => {
  const url = decodeURIComponent(request.url);
  if (url !== "/vanity.test/!greeting/@v/v1.0.0.zip") return described({ url }, response);
  response.writeHead(302, { location: `https://storage.googleapis.com${STORED}` }).end();
});
const storage = await startUpstream(serving({ [STORED]: zipOf(SOURCES) }));
afterAll(() => storage.close());
await paddock.putEgressRule({ name: "storage", hosts: ["storage.googleapis.com"], upstream: storage.url });

const rules = ["go", "storage"];
const files = {
  "go.mod": `module shop\n\ngo 1.23.0\n\nrequire ${MODULE} v1.0.0\n`,
  "go.sum": `${MODULE} v1.0.0 ${checksum(SOURCES)}\n${MODULE} v1.0.0/go.mod ${checksum({ "go.mod": GO_MOD })}\n`,
  "shop.go": `package shop

// static int total(void) { return 2 - 3; }
import "C"
import "${MODULE}/words"

func Total() (string, int) { return words.Hello, int(C.total()) }
`,
  "shop_test.go": `package shop

import "testing"

func TestTotal(t *testing.T) {
	if word, total := Total(); word != "hello" || total != 5 {
		t.Fatal(word, total)
	}
}
`,
};

test("a task passes its check on a Go module that uses cgo", { timeout: TIMEOUT }, async () => {
  await expectTaskToPass({
    files,
    rules,
    check: "go test ./...",
    fix: "sed -i 's/2 - 3/2 + 3/' shop.go",
    changed: "shop.go",
  });

  // The rule `storage` only keeps this test on loopback: the built-in rules alone let the same request through.
  const policy = { rules: builtInRules({}), allow: [], remotes: [], checkoutHosts: [], goModules: [] };
  const { method, url } = storage.requests[0];
  expect(decide(policy, { method, url: `https://storage.googleapis.com${url}` })).toMatchObject({
    decision: "allowed",
  });
});

test("go gets a package of a module that the commit names, and is told why it gets no other", {
  timeout: TIMEOUT,
}, async () => {
  const sandbox = await installed(files, rules);
  await sandbox.sh(`go get ${MODULE}/words@latest && go mod tidy`);
  const { stderr } = await sandbox.exec({ command: "go get elsewhere.test/private-words@latest" });
  expect(stderr).toContain("Add elsewhere.test to the sandbox's egress.allow");
  expect(proxy.requests.filter(({ url }) => url.includes("words"))).toEqual([]);
});

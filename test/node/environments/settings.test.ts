import { expect, test } from "vitest";
import { joinAdditions, suggestedFields } from "../../../src/protocol/environment/additions.ts";
import { parseEnvironmentFile } from "../../../src/protocol/environment/file.ts";
import { environmentJsonSchema } from "../../../src/protocol/environment/json-schema.ts";
import { resolveEnvironment } from "../../../src/protocol/environment/resolve.ts";
import { condaSpec } from "../../../src/protocol/environment/tools.ts";
import { decodeText } from "../../../src/protocol/text.ts";

const CLEAN = '{\n"packages": ["jq"],\n"env": { "URL": "postgres://localhost/app" }\n}';

test.for([
  ["a byte order mark", Buffer.from(`\uFEFF${CLEAN}`)],
  ["CRLF", Buffer.from(CLEAN.replaceAll("\n", "\r\n"))],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["comments", Buffer.from(`// One.\n/* Two. */ ${CLEAN} // Three.`)],
  ["trailing commas", Buffer.from(CLEAN.replace('"]', '",]').replace("}\n", "},\n"))],
  ["another case", Buffer.from(CLEAN.replace("jq", " JQ"))],
])("a paddock.json with %s reads as a clean one", ([, bytes]) => {
  expect(parseEnvironmentFile(decodeText(bytes))).toEqual(JSON.parse(CLEAN));
});

test.for([
  ['{\r\n"setup": "a"\r\n"check": "b"}', "line 3: comma expected"],
  ['{"servcies": {}}', 'Unrecognized key: "servcies"'],
  ['{"services": {"db": {"command": "x", "prot": 1}}}', 'services.db: Unrecognized key: "prot"'],
  ['{"tools": {"python": 3.10}}', "tools.python: must be a version in quotes"],
  ['{"tools": {"--channel": "1"}}', "is not the name of a conda-forge package"],
  ['{"tools": {"other::jq": "1"}}', "is not the name of a conda-forge package"],
  ['{"packages": ["-oDebug=1"]}', '"-odebug=1" is not the name of a Debian package'],
  ['{"egress": {"allow": ["*"]}}', 'Unrecognized key: "egress"'],
  ['{"env": {"PATH": "bin:$PATH"}}', "env: PATH is not expanded"],
  ["[]", "expected object"],
])("%s is refused with its cause", ([text, cause]) => {
  expect(() => parseEnvironmentFile(text)).toThrow(cause);
});

test("the caller's fields win over the file's, and those over the version files'", () => {
  const detected = { tools: { node: "20", go: "1.22", rust: "1.80" } };
  const file = {
    packages: ["jq"],
    tools: { nodejs: "22" },
    services: { db: { command: "file" }, web: { command: "file" } },
    env: { A: "file", B: "file" },
    check: "file",
    setup: "file",
  };
  const caller = {
    packages: [],
    tools: { rust: false },
    services: { db: { command: "caller" } },
    env: { A: "caller" },
    check: "caller",
  };
  const resolved = resolveEnvironment(detected, file, caller);
  expect(resolved).toEqual({
    packages: [],
    tools: { nodejs: "22", go: "1.22" },
    services: { db: { command: "caller" }, web: { command: "file" } },
    env: { A: "caller", B: "file" },
    browser: false,
    check: "caller",
    setup: "file",
  });
  expect(Object.keys(resolved.services)).toEqual(["db", "web"]);
});

test.for([
  ["node", "v22", "nodejs=22"],
  ["Java", "21.x", "openjdk=21"],
  ["redis", "latest", "redis-server"],
  ["python", ">=3.9,<3.12", "python >=3.9,<3.12"],
])("the tool %s %s is asked for as %s", ([name, version, spec]) => {
  expect(condaSpec(name, version)).toBe(spec);
});

test("additions are offered together with what the file has, each once", () => {
  const added = joinAdditions(
    { packages: ["tree=1.0", "jq"], tools: { go: "1.22" } },
    { packages: ["tree"], tools: { golang: "1.23" } },
  );
  expect(JSON.parse(suggestedFields({ packages: ["jq"], setup: "make" }, added))).toEqual({
    packages: ["jq", "tree"],
    tools: { golang: "1.23" },
  });
});

test("the schema for editors has every field, and no other", () => {
  const { properties, ...schema } = environmentJsonSchema();
  expect(Object.keys(properties).join(" ")).toBe("$schema packages tools setup services env browser check");
  expect(properties.services.additionalProperties).toMatchObject({ required: ["command"] });
  expect(schema).toMatchObject({ additionalProperties: false, allowComments: true });
});

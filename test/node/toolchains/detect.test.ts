import { expect, test } from "vitest";
import { likelyCheck } from "../../../src/toolchains/check.ts";
import { databasesIn } from "../../../src/toolchains/databases.ts";
import { detect } from "../../../src/toolchains/detect.ts";

function repository(contents) {
  const list = (folder) => {
    const prefix = folder && `${folder}/`;
    const inside = Object.keys(contents).filter((path) => path.startsWith(prefix));
    const parts = inside.map((path) => path.slice(prefix.length).split("/"));
    const names = (areFolders) => new Set(parts.filter((each) => each.length > 1 === areFolders).map(([name]) => name));
    return { files: [...names(false)], folders: [...names(true)] };
  };
  return { list, read: (path) => Buffer.from(contents[path] ?? "") };
}

const toolsOf = (contents) => detect(repository(contents)).tools;
const engines = (node) => JSON.stringify({ engines: { node } });
const requires = (range) => `[project]\nrequires-python = "${range}"\n`;
const pom = (properties) => `<project><properties>${properties}</properties></project>`;
const wrapper = (version) => ({
  gradlew: "#!/bin/sh",
  "gradle/wrapper/gradle-wrapper.jar": "PK",
  "gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\\://gradle.test/gradle-${version}-bin.zip`,
});

const CASES = [
  [{ ".nvmrc": "v22\n" }, { node: "22" }],
  [{ ".nvmrc": "lts/iron\n" }, { node: "20" }],
  [{ ".nvmrc": "LTS/-1\n" }, { node: "22" }],
  [{ ".nvmrc": "lts/*\n" }, {}],
  [{ ".nvmrc": "node\n" }, { node: "latest" }],
  [{ ".nvmrc": "# ours\n\nmirror = x\n  '22.x', // for now\n" }, { node: "22" }],
  [{ ".nvmrc": "\n", ".node-version": "20.9.0\n" }, { node: "20" }],
  [{ ".nvmrc": "18\n", "package.json": engines(">=20") }, { node: "18" }],
  [{ "package.json": engines(">=18") }, {}],
  [{ "package.json": engines("^18.18 || 20.x") }, { node: "20" }],
  [{ "package.json": engines(">=26") }, { node: "26" }],
  [{ "package.json": engines("whichever") }, {}],
  [{ "package.json": "{" }, {}],
  [{ "package.json": '{"volta": {"node": "20.18.0"}}' }, { node: "20" }],
  [{ "package.json": engines(">=18"), "web/package.json": engines("<22") }, { node: "20" }],
  [{ ".python-version": "3.9.18\n3.12\n" }, { python: "3.9" }],
  [{ ".python-version": "3\n" }, {}],
  [{ ".python-version": "cpython-3.12\n" }, { python: "3.12" }],
  [{ "pyproject.toml": requires(">=3.8") }, {}],
  [{ "pyproject.toml": requires(">= 3.8, != 3.9.1, < 3.11") }, { python: "3.10" }],
  [{ "pyproject.toml": requires("~=3.9") }, {}],
  [{ "pyproject.toml": requires("~=3.10.2") }, { python: "3.10" }],
  [{ "pyproject.toml": requires("==3.11.*") }, { python: "3.11" }],
  [{ "pyproject.toml": requires(">=3.9,<=3.11") }, { python: "3.10" }],
  [{ "pyproject.toml": requires(">=3.10"), "old/.python-version": "2.7.18\n" }, {}],
  [{ "pyproject.toml": requires(">=3.10"), "api/.python-version": "3.11\n" }, { python: "3.11" }],
  [{ "pyproject.toml": requires(">=3.14") }, { python: "3.14" }],
  [{ "pyproject.toml": "[project\n" }, {}],
  [{ "setup.py": 'setup(python_requires=">=3.6, <3.9")\n' }, { python: "3.8" }],
  [{ "pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.11"\n' }, { python: "3.11", poetry: "latest" }],
  [{ "pyproject.toml": "[tool.poetry]\n", "poetry.lock": '[metadata]\nlock-version = "2.0"\n' }, { poetry: "1" }],
  [
    { ".tool-versions": "nodejs 22.11.0 20\ngolang 1.22.3 # ours\njava temurin-17.0.9+9\npnpm 9.1.0\npython system\n" },
    { node: "22", go: "1.22", java: "17" },
  ],
  [{ "mise.toml": '[tools]\nnode = ["22", "20"]\nruby = { version = "3.3" }\n' }, { node: "22", ruby: "3.3" }],
  [{ "go.mod": "module a\n\ngo 1.22.7 // ours\n" }, { go: "1.22" }],
  [{ "go.mod": "module a\ngo 1.22\ntoolchain go1.24.1\n" }, { go: "1.24" }],
  [{ "go.mod": "module a\ngo 1.13\n" }, { go: "latest" }],
  [{ "a/go.mod": "go 1.22\n", "b/go.mod": "go 1.23\n" }, { go: "1.23" }],
  [{ "Cargo.toml": '[package]\nrust-version = "1.70"\n' }, { rust: "latest" }],
  [{ "Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel="1.80.1" # ours\n' }, { rust: "1.80" }],
  [{ "rust-toolchain.toml": '[toolchain]\ncomponents = ["clippy"]\n' }, { rust: "latest" }],
  [{ "rust-toolchain": "1.75\n" }, { rust: "1.75" }],
  [{ "pom.xml": pom("") }, { maven: "3", java: "21" }],
  [{ "pom.xml": pom("<java.version>1.8</java.version>") }, { maven: "3", java: "8" }],
  [{ "pom.xml": pom("<maven.compiler.release>8</maven.compiler.release>") }, { maven: "3", java: "11" }],
  [{ "pom.xml": pom("<!-- <release>21</release> --><source>16</source>") }, { maven: "3", java: "17" }],
  [{ "build.gradle.kts": "kotlin { jvmToolchain(17) }\n" }, { java: "17", gradle: "8" }],
  [{ "build.gradle": "sourceCompatibility = '1.8'\n", ...wrapper("9.1.0") }, { java: "17" }],
  [{ "settings.gradle": "", "app/build.gradle": "JavaLanguageVersion.of(21)", ...wrapper("8.10") }, { java: "21" }],
  [{ "build.gradle": "", ...wrapper("7.6") }, { java: "17" }],
  [{ Gemfile: "" }, { ruby: "3.4" }],
  [{ Gemfile: "ruby '~> 3.2.0'\n" }, { ruby: "3.2" }],
  [{ Gemfile: 'ruby file: ".ruby-version"\n', ".ruby-version": "ruby-3.3.6\n" }, { ruby: "3.3" }],
  [
    { "frontend/.nvmrc": "22\n", "services/api/.python-version": "3.11\n" },
    { node: "22", python: "3.11" },
  ],
  [{ "package.json": "{}", "web/.nvmrc": "22\n" }, { node: "22" }],
  [{ "package.json": "{}", "old/.nvmrc": "10\n", "older/package.json": engines("0.10.x") }, {}],
  [{ "requirements.txt": "", "old/.python-version": "2.7\n" }, {}],
  [
    { "go.mod": "go 1.23\n", "web/.nvmrc": "16\n" },
    { go: "1.23", node: "16" },
  ],
  [{ "test/app/go.mod": "", "node_modules/a/.nvmrc": "8", "theme/.git": "", "theme/Gemfile": "" }, {}],
];

test.for(CASES)("%j asks for %j, however it was saved", ([contents, tools]) => {
  const savers = [
    (text) => text,
    (text) => text.trimEnd(),
    (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  ];
  for (const save of savers) {
    expect(toolsOf(Object.fromEntries(Object.entries(contents).map(([path, text]) => [path, save(text)])))).toEqual(
      tools,
    );
  }
});

test("a pinned release is preferred within its series, also that of the image", () => {
  expect(detect(repository({ ".nvmrc": "v24.3.0", "pyproject.toml": requires("==3.11.4") }))).toEqual({
    tools: { node: "24", python: "3.11" },
    exact: { node: "24.3.0", python: "3.11.4" },
    sources: { node: ".nvmrc", python: "pyproject.toml" },
    unreadable: {},
    incidental: [],
    notes: [],
  });
});

test("what is asked for and not given is noted", () => {
  const contents = { ".nvmrc": "22", "old/.nvmrc": "16", ".tool-versions": "zig 0.13", "rust-toolchain": "nightly" };
  expect(detect(repository(contents)).notes).toEqual([
    'old/.nvmrc asks for node "16", and gets 22 because of .nvmrc.',
    expect.stringContaining("gets the newest stable release"),
    expect.stringContaining('.tool-versions names "zig"'),
  ]);
});

test.for(["lts/unobtainium", "twenty", "$(id)", "--help"])("the version %s is reported with its file", (version) => {
  const { tools, unreadable } = detect(repository({ "web/.nvmrc": version }));
  expect([tools, unreadable]).toEqual([
    {},
    { node: expect.stringContaining(`web/.nvmrc: "${version}" is no version`) },
  ]);
});

test("beside a project at the top, a subfolder's tools are incidental, and its unreadable version is only noted", () => {
  const contents = { "go.mod": "", "site/Gemfile": "", "scripts/.python-version": "my-virtualenv" };
  expect(detect(repository(contents))).toMatchObject({
    tools: { go: "latest", ruby: "3.4" },
    incidental: ["ruby"],
    notes: [expect.stringContaining("scripts/.python-version names no version")],
  });
});

test("the likely check runs the tests of each project that stands alone", () => {
  const tested = '{"scripts": {"test": "vitest"}}';
  const contents = {
    "package.json": '{"workspaces": ["packages/*"], "scripts": {"test": "turbo test"}}',
    "pnpm-lock.yaml": "",
    "packages/ui/package.json": tested,
    "packages/ui/package-lock.json": "",
    "admin's/package.json": tested,
    "admin's/yarn.lock": "",
    "api/requirements.txt": "pytest",
  };
  expect(likelyCheck(repository(contents))).toBe(
    "pnpm test && (cd './admin'\\''s' && yarn test) && (cd './api' && .venv/bin/python -m pytest)",
  );
});

test("a Compose file's databases become tools and services", () => {
  const compose =
    "services:\n  a:\n    image: 'postgres:16-alpine'\n  b:\n    image: redis\n  c:\n    image: redis-ui\n";
  expect(databasesIn(repository({ "compose.yml": compose }))).toMatchObject({
    tools: { postgresql: "16", redis: "latest" },
    services: { postgres: { port: 5432 }, redis: { port: 6379 } },
  });
});

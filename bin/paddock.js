#!/usr/bin/env -S node --
// Without the `--` above, Node takes an `--env-file` that is meant for us. This is CommonJS, which starts sooner.
const { existsSync } = require("node:fs");
const { enableCompileCache } = require("node:module");
const { homedir } = require("node:os");
const { join } = require("node:path");

const at = (path) => join(__dirname, "..", path);

if (!existsSync(at("src"))) {
  // Not Node's own choice of folder, in which another user could leave code. Node 20 has no such cache.
  enableCompileCache?.(join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "paddock", "compiled"));
  require("../dist/cli.cjs");
} else if (existsSync(at("node_modules/tsx"))) {
  // A checkout runs its sources, and so never a stale build of them.
  void import("tsx/esm/api").then(({ register }) => {
    register({ tsconfig: false });
    return import("../src/cli/main.ts");
  });
} else {
  console.error("This checkout's dependencies are not installed. Run `npm start` or `npm ci` in it first.");
  process.exitCode = 1;
}

import { readFileSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { newFolder, sh, tool } from "./support.ts";

export function diff(request, variables = {}) {
  const { file, size } = tool("diff", request, variables);
  const patch = readFileSync(file);
  rmSync(file);
  expect(patch.length).toBe(size);
  return patch;
}

/** Each file's name, kind, mode and bytes. */
export function contents(folder) {
  const each = `-printf '%p %y %m %l ' ( -type f -exec cksum {} ; -o -printf '\\n' )`.replaceAll(/[();]/g, "\\$&");
  return sh(folder, `find . -name .git -prune -o ! -type d ${each} | LC_ALL=C sort`);
}

export function copyOf(folder) {
  const copy = newFolder();
  sh(copy, `cp -a ${folder}/. .`);
  return copy;
}

export function expectToApply(patch, before, after) {
  sh(before, "git apply --whitespace=nowarn", patch);
  expect(contents(before)).toBe(contents(after));
}

export function started(path) {
  return { path, checkouts: [{ path, base: sh(path, "git rev-parse HEAD") }] };
}

export function changedPaths(place, variables = {}) {
  return tool("status", place, variables).files.map(({ path }) => path);
}

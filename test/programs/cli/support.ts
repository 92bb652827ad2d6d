import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { selectFiles } from "../../../src/cli/folder/selection.ts";
import { DeliveryHistory } from "../../../src/cli/merge/history.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { newFolder, sh, tool } from "../repository/support.ts";

// The code under test runs the user's git in this process, so this process becomes a user with a home of their own.
const home = newFolder({ ".gitconfig": "[user]\nname = Test\nemail = test@example.test\n" });
for (const [name, value] of Object.entries({
  HOME: home,
  GIT_CONFIG_NOSYSTEM: "1",
  XDG_STATE_HOME: "",
  XDG_CONFIG_HOME: "",
})) {
  vi.stubEnv(name, value);
}

export { newFolder, newRepository, sh, write } from "../repository/support.ts";
export const read = (folder, path) => readFileSync(join(folder, path), "latin1");

/** Twenty numbered lines, some of them replaced. */
export const lines = (replaced = {}, ending = "\n") =>
  Array.from({ length: 20 }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}${ending}`).join("");

/** A copy of a folder that the daemon's own tool has registered, as in a sandbox. */
export async function sandboxOf(folder, options = {}) {
  const { entries, ignore, folder: source } = await selectFiles(folder, options);
  const path = newFolder();
  sh(source, `tar --null -cf - -T - | tar -xf - -C ${path}`, entries.map((each) => `${each.path}\0`).join(""));
  const { base, rules } = tool("register", { path, ignore });
  const place = { path, checkouts: [{ path, base, rules }] };
  const history = new DeliveryHistory(randomId(), path);
  const patchOf = (request) => {
    const copy = join(newFolder(), "patch");
    sh(path, `mv ${tool("diff", { ...place, ...request }).file} ${copy}`);
    return copy;
  };
  /** Runs a script as the agent, and returns all of its work so far. */
  return (script) => {
    sh(path, script);
    return { history, patch: patchOf({}), originals: patchOf({ originals: true }) };
  };
}

/** Gives a repository an origin that has its commits, and returns that. */
export function addOrigin(folder) {
  const origin = newFolder();
  sh(folder, `git clone -q --bare . ${origin}; git remote add origin ${origin}; git fetch -q`);
  return origin;
}

import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { projectRoot } from "../../../scripts/local/paths.ts";
import { envFor, folderWith, oldestNode, sh, start, write } from "../cli/support.ts";
import { ownerWithModel } from "../support/agents.ts";
import { platform } from "../support/paddock.ts";

const owner = await ownerWithModel();
export const { paddock, model, script } = owner;
export const env = await envFor(paddock, platform);

// The checkout as it is now, committed or not, and with nothing built.
export const source = folderWith();
sh(
  projectRoot,
  `git ls-files -z -co --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -C '${source}' -x`,
);
sh(source, "git init -b main; git add .; git commit -m All");

export async function succeed(argv, options) {
  const { code, stdout, stderr } = await start(argv, options).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** With this machine's npm settings and cache, and none of the checkout's tools. */
export function npm(cwd, ...args) {
  const PATH = [
    dirname(oldestNode),
    ...process.env.PATH.split(delimiter).filter((each) => !each.includes("node_modules")),
  ];
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(HOME|NODE_EXTRA_CA_CERTS|\w+_proxy|npm_config_(registry|cache|cafile|\w+config))$/i.test(name),
  );
  return succeed(["npm", "--prefer-offline", "--no-audit", ...args], {
    cwd,
    env: { ...Object.fromEntries(settings), PATH: PATH.join(delimiter) },
  });
}

export async function install(spec) {
  const project = folderWith({ "package.json": '{"type": "module"}' });
  await npm(project, "install", spec);
  expect(sh(project, "ls node_modules")).toBe("paddock-sandbox\nzod");

  const code = folderWith({ "answer.txt": "41\n" });
  const task = script({ run: "echo $ANSWER > answer.txt" });
  write(project, { "task.env": "ANSWER=42" });
  const run = ["run", code, task, "--apply", "--rm", "--agent=codex", "--env-file", "task.env"];
  await succeed([join(project, "node_modules/.bin/paddock"), ...run], { cwd: project, env });
  expect(readFileSync(join(code, "answer.txt"), "utf8")).toBe("42\n");
  return project;
}

import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import {
  READING_VERBS,
  REVISION_HEADER,
  TOOL_REPLY_BYTES,
  type ToolReply,
  type ToolRequests,
  toolReplies,
  type Verb,
} from "../../src/protocol/daemon/repository.ts";
import { errorBody, PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Daemon } from "../feature.ts";
import { type Collected, collect } from "../launch/collect.ts";
import { type Launched, launch } from "../launch/launch.ts";
import { nodeProgram } from "../launch/node-program.ts";
import { InstallWatches } from "./install-watches.ts";
import { storePatch } from "./patch-upload.ts";
import { makeShieldFolder, SHIELD, SHIELDED_VERBS } from "./shield.ts";

const TOOL = nodeProgram("repository/tool");
const BOUNDS = { timeoutMs: limits.gitMs, maxBytes: TOOL_REPLY_BYTES };
const HANDLED_APART: readonly Verb[] = ["diff", "locate", "planInstall", "noteSetUp"];
/** These write work into a checkout, or run hooks that may. */
const WRITING_VERBS: readonly Verb[] = ["applyPatch", "merge", "commit"];
const toolOutput = z.union([errorBody, z.object({ value: z.unknown() })]);

export function mountRepository({ routes, environment, activity, launches }: Daemon): void {
  makeShieldFolder();
  // These sign the lists of unchanged files. The agent could read the key of a tool that has no shield, so there are two.
  const [shieldedKey, plainKey] = [randomUUID(), randomUUID()];
  const watches = new InstallWatches(activity.writers, async (place) => (await runTool("noteSetUp", place)).work);
  let readers = 0;

  function start(verb: Verb, argv: string[]): Launched {
    if (READING_VERBS.includes(verb)) readers++;
    const env = { ...environment.variables("agent"), NODE_OPTIONS: "" };
    // The sandbox's variables could name a library or a git setting that the agent writes.
    const shield = SHIELDED_VERBS.includes(verb) && { gid: SHIELD.gid, env: {} };
    return launch({ argv, cwd: "/", env, user: "agent", ...shield });
  }

  async function runTool<V extends Verb>(
    verb: V,
    request: ToolRequests[V],
    caller?: ServerResponse,
  ): Promise<ToolReply<V>> {
    const installs = "installs" in request ? request.installs : await watches.known();
    const cacheKey = SHIELDED_VERBS.includes(verb) ? shieldedKey : plainKey;
    const input = JSON.stringify({ ...request, cacheKey, installs });
    const tool = start(verb, [...TOOL, verb]);
    if (READING_VERBS.includes(verb)) caller?.once("close", () => caller.writableEnded || void tool.terminate());
    const run = collect(tool, { ...BOUNDS, name: verb, input });
    if (WRITING_VERBS.includes(verb)) activity.writers.add(run);
    // A push goes on if its caller is cut off, and so does its hold. A save's diff must not put off the sleep.
    return replyOf(await (READING_VERBS.includes(verb) ? run : run.finally(activity.hold())), verb) as ToolReply<V>;
  }

  routes.on("repository/launches", () => launches() - readers);
  for (const verb of Object.keys(toolReplies) as Verb[]) {
    if (verb !== "diff" && !HANDLED_APART.includes(verb))
      routes.on(`repository/${verb}`, (request, { outgoing }) => runTool(verb, request, outgoing));
  }

  routes.on("repository/planInstall", async (request) => {
    const plan = await runTool("planInstall", request);
    if ("work" in plan) watches.plan(request, plan.work);
    return plan;
  });

  routes.on("repository/noteSetUp", async ({ sinceBoot, ...place }) => {
    const isOver = !watches.isRunning(place.path);
    const noted = await runTool(
      "noteSetUp",
      sinceBoot ? { ...place, installs: [watches.sinceBoot(place.path)] } : place,
    );
    if (isOver && !sinceBoot) watches.forget(place.path);
    return noted;
  });

  routes.onStream("repository/patch", async ({ incoming, outgoing }) => {
    outgoing.end(JSON.stringify({ file: await storePatch(incoming) }));
  });

  // The patch is whole before its first byte is sent, so a failure is an error and never a short patch.
  routes.onStream("repository/diff", async ({ incoming, outgoing }) => {
    const { file, size, revision } = toolReplies.diff.parse(
      await runTool("diff", (await json(incoming)) as ToolRequests["diff"], outgoing),
    );
    const reader = start("diff", ["/bin/sh", "-c", 'exec <"$0" && /bin/rm "$0" && exec /bin/cat', file]);
    reader.stdin.end();
    reader.stderr.resume();
    outgoing.once("close", () => void reader.kill());
    // The agent can end the reader, and what followed a short patch would pass for the rest of it.
    outgoing.strictContentLength = true;
    await pipeline(
      reader.stdout.iterator(),
      outgoing.writeHead(200, { "content-length": size, [REVISION_HEADER]: revision }),
    );
  });

  // Asked before every turn outside a checkout, and git alone says no far sooner than the tool starts.
  routes.on("repository/locate", async (request) => {
    const probe = start("locate", ["/usr/bin/git", "-C", request.path, "rev-parse", "--git-dir"]);
    const { exitCode } = await collect(probe, { ...BOUNDS, name: "search for a repository" });
    return exitCode === 0 ? runTool("locate", request) : null;
  });
}

function replyOf({ exitCode, signal, stdout, stderr }: Collected, verb: string): unknown {
  if (exitCode !== 0) {
    const said = stderr.toString().slice(-2000);
    throw new PaddockError("git_failed", `The ${verb} ended with ${signal ?? `exit code ${exitCode}`}. ${said}`);
  }
  const reply = toolOutput.parse(JSON.parse(stdout.toString()));
  if ("error" in reply) throw new PaddockError(reply.error.code, reply.error.message);
  return reply.value;
}

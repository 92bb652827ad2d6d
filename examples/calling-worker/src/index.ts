import { type PaddockRpc, sandboxExec, sandboxName } from "paddock-sandbox";
import * as z from "zod";

interface Env {
  readonly PADDOCK: PaddockRpc;
}

const task = z.object({ repo: z.string(), prompt: z.string(), check: z.string() });
const conversation = z.object({ user: z.string(), agent: z.enum(["claude", "codex"]), prompts: z.array(z.string()) });
const command = z.object({ user: z.string(), command: z.string(), timeoutMs: z.int().optional() });

/** Hands a task over, and returns at once. Paddock has it done, checks it and opens a pull request, with nobody connected. */
async function startTask(env: Env, { repo, prompt, check }: z.infer<typeof task>): Promise<object> {
  const { id } = await env.PADDOCK.createTask({
    repo: { url: repo },
    prompt,
    check: { command: check },
    deliver: "pull_request",
  });
  return { id };
}

/** How a task stands. To be told when it ends instead, set a webhook. */
async function readTask(env: Env, id: string): Promise<object> {
  const { status, reason, delivery } = await env.PADDOCK.getTask({ id });
  return { status, reason, pullRequest: delivery?.pullRequest?.url };
}

/** Drives an agent turn by turn in a user's own sandbox, and returns what it said and changed. */
async function converse(env: Env, { user, agent, prompts }: z.infer<typeof conversation>): Promise<object> {
  const sandbox = await env.PADDOCK.sandbox(sandboxName(user));
  await sandbox.registerCheckout();
  const { id: session } = await sandbox.createSession({ agent });
  const turns = [];
  for (const prompt of prompts) turns.push(await sandbox.submitTurn({ session, prompt, wait: true }));
  return { turns, diff: await (await sandbox.diff()).text() };
}

/** What a plugin that only wants a shell does. */
function runCommand(env: Env, { user, command: line, timeoutMs }: z.infer<typeof command>): Promise<object> {
  const sh = sandboxExec({ binding: env.PADDOCK, sandboxName: () => sandboxName(user) });
  return sh(line, { timeout: timeoutMs });
}

export default {
  async fetch(request, env) {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    const [, id] = /^GET \/tasks\/(\w+)$/.exec(route) ?? [];
    if (route === "POST /tasks") return Response.json(await startTask(env, task.parse(await request.json())));
    if (id) return Response.json(await readTask(env, id));
    if (route === "POST /turns") return Response.json(await converse(env, conversation.parse(await request.json())));
    if (route === "POST /sh") return Response.json(await runCommand(env, command.parse(await request.json())));
    return new Response("POST /tasks, GET /tasks/{id}, POST /turns or POST /sh", { status: 404 });
  },
} satisfies ExportedHandler<Env>;

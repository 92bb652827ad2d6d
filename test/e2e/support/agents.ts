import { afterAll, expect, test } from "vitest";
import { MADE_UP_KEYS, useScriptedModel } from "../../../scripts/scripted-model/rules.ts";
import { startScriptedModel } from "../../../scripts/scripted-model/server.ts";
import { AGENTS as ROWS } from "../../../src/protocol/agents.ts";
import { newOwner } from "./paddock.ts";

export { MADE_UP_KEYS as KEYS } from "../../../scripts/scripted-model/rules.ts";

export const ACP_AGENTS = ["opencode", "qwen", "gemini"];
const GOOGLE_KEY = "made-up-google-key-40de";

/** Those that the shared tests run for. */
export let AGENTS = ["claude", "codex"];
export function chooseAgents(agents) {
  AGENTS = agents;
}

/** `test`, for what is particular to Claude Code or Codex, or the same for every agent. */
export const usualTest = () => test.runIf(AGENTS.includes("claude"));

/** For `pgrep -f`. */
export const cliOf = (agent) => `'^([^ ]*/)?(${agent})( |$)'`;

export const can = (agent) => ROWS[agent].capabilities;

/** The rule that serves each agent for an owner from `ownerWithModel`, and where its calls go. */
export const ROUTES = {
  claude: { rule: "anthropic", host: "api.anthropic.com", path: "/v1/messages", key: MADE_UP_KEYS.claude },
  codex: { rule: "openai", host: "api.openai.com", path: "/v1/responses", key: MADE_UP_KEYS.codex },
  opencode: { rule: "anthropic", host: "api.anthropic.com", path: "/v1/messages", key: MADE_UP_KEYS.claude },
  qwen: { rule: "openai", host: "api.openai.com", path: "/v1/chat/completions", key: MADE_UP_KEYS.codex },
  gemini: { rule: "google", host: "generativelanguage.googleapis.com", path: "/v1beta/models/", key: GOOGLE_KEY },
};

export async function useModel(paddock, model) {
  await useScriptedModel(paddock, model);
  if (!AGENTS.includes("gemini")) return;
  const credential = { value: GOOGLE_KEY, header: "x-goog-api-key" };
  await paddock.putEgressRule({ name: "google", hosts: [ROUTES.gemini.host], upstream: model.url, credential });
}

/** A new owner whose agents talk to a scripted model. Await it at the top of a test file. */
export async function ownerWithModel() {
  const paddock = newOwner();
  const model = await startScriptedModel();
  afterAll(() => model.close());
  await useModel(paddock, model);
  let cues = 0;
  return {
    paddock,
    model,
    /** A save and a diff follow every turn, which costs time. This one's saves fail at once. */
    async unsavedSandbox(settings) {
      const sandbox = await paddock.create(settings);
      await sandbox.snapshots("fail");
      return sandbox;
    },
    /** A prompt, never used before, on which the model plays `steps`. */
    script(...steps) {
      const cue = `cue-${++cues}.`;
      model.on(cue, ...steps);
      return cue;
    },
    /** The model's latest request that holds `text`. */
    callWith: (text) => model.calls.findLast(({ body }) => body.includes(text)),
  };
}

/** A handle on a session, whose methods need no `session`. */
export function sessionOf(sandbox, session) {
  const call = (method) => (input) => sandbox[method]({ ...input, session });
  return {
    id: session,
    call: (method, input) => call(method)(input),
    submit: (prompt, options) => sandbox.submitTurn({ session, prompt, ...options }),
    run: (prompt, options) => sandbox.submitTurn({ session, prompt, wait: true, ...options }),
    /** Runs a turn that must end well. */
    async finish(prompt, options) {
      const turn = await sandbox.submitTurn({ session, prompt, wait: true, ...options });
      expect(turn.status, turn.reason).toBe("done");
      return turn;
    },
    ended: ({ id }) => sandbox.getTurn({ session, turn: id, wait: true }),
    cancel: ({ id }) => sandbox.cancelTurn({ session, turn: id }),
    transcript: async () => (await sandbox.readTranscript({ session, limit: 1000 })).items,
    events: () => sandbox.pastEvents({ session }),
    requests: async () => (await sandbox.listRequests({ session })).items,
    async nextRequest() {
      await expect.poll(() => this.requests(), { interval: 50 }).not.toEqual([]);
      return (await this.requests())[0];
    },
    answer: ({ id }, answer) => sandbox.answerRequest({ session, request: id, ...answer }),
  };
}

export async function newSession(sandbox, settings) {
  return sessionOf(sandbox, (await sandbox.createSession(settings)).id);
}

/** A step at which the model waits until the test lets it go on. */
export function pause(move = { say: "Done." }) {
  const [reached, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  const step = async () => {
    reached.resolve();
    await opened.promise;
    return move;
  };
  return { step, reached: reached.promise, go: opened.resolve };
}

/** The command lines of the sandbox's processes that match `pattern` in full. */
export async function running(sandbox, pattern) {
  return (await sandbox.sh(`pgrep -axf '${pattern}' | cut -d' ' -f2-`)).split("\n").filter(Boolean).sort();
}

export const containing = (text) => expect.stringContaining(text);

import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { Lifecycle } from "agents/lifecycle";
import { vi } from "vitest";
import { Database } from "../../../src/objects/database.ts";
import { EventLog } from "../../../src/objects/event-log.ts";
import { Jobs } from "../../../src/objects/jobs.ts";
import { agentsOf } from "../../../src/protocol/agent-table.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { CheckpointRecords } from "../../../src/sandbox/checkpoint-records.ts";
import { Harness } from "../../../src/sandbox/machine/harness.ts";
import { SessionStore } from "../../../src/sandbox/sessions/session-store.ts";
import { Sessions } from "../../../src/sandbox/sessions/sessions.ts";

const ENDPOINT = { rule: "anthropic", format: "anthropic-messages", baseUrl: "https://model.test/v1", fetches: false };

/** Sessions whose turns are handed over and never answered. `stored` writes what the object starts with. */
export function withSessions(work, stored = () => {}) {
  return runInDurableObject(env.SANDBOXES.getByName(randomId()), async (object, ctx) => {
    // No job runs, so the harness never looks for a daemon.
    object.alarm = () => {};
    const database = new Database(ctx.storage);
    stored(database);
    const daemon = { call: vi.fn(async (name) => name !== "agents/hasConversation") };
    const startUp = [];
    const machine = {
      use: (call) => call(daemon),
      ifRunning: async () => daemon,
      observe() {},
      saveSoon: async () => {},
      status: () => ({}),
    };
    const deps = {
      database,
      agents: () => agentsOf({}),
      machine,
      harness: new Harness(machine),
      jobs: new Jobs(),
      events: new EventLog(database),
      checkpointRecords: new CheckpointRecords(),
      record: { value: { settings: { cwd: "/workspace" } } },
      egress: {
        providerStatus: async (_, model) => ({ hasCredential: true, endpoint: { ...ENDPOINT, model } }),
        reach: async () => ({ hosts: [], rules: [] }),
      },
      spending: { beforeTurn: () => undefined, refusal: () => undefined },
      environment: {
        beforeTurn: async () => undefined,
        resolved: () => ({ packages: [], tools: {}, services: {}, env: {}, browser: false }),
      },
      repository: { beforeTurn: async () => undefined },
      onStart: (each) => startUp.push(each),
    };
    const sessions = new Sessions(deps);
    await new Lifecycle(object).use(deps.jobs).use(deps.harness).start();
    for (const each of startUp) await each();
    const create = async () => (await sessions.create({ agent: "claude" })).id;
    const submit = (session, options) => sessions.submit(session, { prompt: "Hello.", whenBusy: "queue", ...options });
    await work({ ...deps, daemon, sessions, create, submit, store: new SessionStore(deps) });
    await ctx.storage.deleteAlarm();
  });
}

// The product's Worker, with what a test needs to play the platform: resetting an object, making a
// snapshot fail or a call hang, and calling in over RPC. None of it is in the product.
import product, {
  Registry as ProductRegistry,
  Sandbox as ProductSandbox,
  Task as ProductTask,
} from "../../../src/index.ts";
import { webhooksOf } from "../../../src/webhooks/webhooks.ts";

export {
  Automations,
  Deletion,
  DirectoryBackupGateway,
  Paddock,
  SaveGateway,
  Trail,
  Usage,
  Webhooks,
} from "../../../src/index.ts";

export { Egress } from "./egress.ts";

/** The label of a sandbox whose first start hangs. Its value is the method that never returns. */
const STALL_LABEL = "test-stall";

export class Sandbox extends ProductSandbox {
  #snapshots = "work";
  /** How many of the next calls of each of the container's methods never return. */
  #stalls = {};

  constructor(ctx, env) {
    super(ctx, env);
    const snapshot = ctx.container.snapshotContainer.bind(ctx.container);
    ctx.container.snapshotContainer = async (options) => {
      if (this.#snapshots === "refused") throw new Error("the platform has no room for a snapshot");
      while (this.#snapshots === "hang") await scheduler.wait(50);
      return snapshot(options);
    };
    const exec = ctx.container.exec.bind(ctx.container);
    ctx.container.exec = async (argv, options) => {
      if (this.#snapshots === "fail" && argv.at(-1) === "save") throw new Error("the platform has no room for a save");
      const process = await exec(argv, options);
      if (argv.at(-1) !== "save" || this.#snapshots !== "unrecorded") return process;
      await process.output();
      return scheduler.wait(600_000);
    };
    for (const method of ["interceptOutboundHttps", "interceptOutboundHttp", "destroy"]) {
      const real = ctx.container[method].bind(ctx.container);
      ctx.container[method] = (...args) => (this.#stalls[method]-- > 0 ? scheduler.wait(600_000) : real(...args));
    }
  }

  call(feature, method, args) {
    const stalled = method === "create" && args[0].settings?.labels[STALL_LABEL];
    if (stalled) this.stall(stalled, 100);
    return super.call(feature, method, args);
  }

  stall(method, times) {
    this.#stalls[method] = times;
  }

  machineState() {
    return JSON.parse(this.ctx.storage.sql.exec("SELECT value FROM stored WHERE key = 'machine'").one().value);
  }

  /** Changes the record of the last save. It takes a reset to be seen. */
  patchSave(save) {
    const update = "UPDATE stored SET value = json_patch(value, ?) WHERE key = 'machine'";
    this.ctx.storage.sql.exec(update, JSON.stringify({ save }));
  }

  snapshots(behaviour) {
    this.#snapshots = behaviour;
  }

  reset() {
    this.ctx.abort("reset by a test");
  }
}

export class Registry extends ProductRegistry {
  #resetAt;

  checkpointShare(id) {
    return this.ctx.storage.sql.exec("SELECT share FROM checkpoints WHERE id = ?", id).one().share;
  }

  heldSaves(holder) {
    const query = "SELECT save FROM save_holds WHERE holder = ? AND save NOT LIKE '%/%'";
    return Array.from(this.ctx.storage.sql.exec(query, holder), ({ save }) => save);
  }

  /** Resets the sandbox's object when it next reports this state. */
  resetAt(sandbox, state) {
    this.#resetAt = { sandbox, state };
  }

  async call(feature, method, args) {
    if (method === "publish" && args[0].id === this.#resetAt?.sandbox && args[0].state === this.#resetAt.state) {
      this.#resetAt = undefined;
      await actions.reset({ sandbox: args[0].id }, this.env);
    }
    return super.call(feature, method, args);
  }
}

export class Task extends ProductTask {
  reset() {
    this.ctx.abort("reset by a test");
  }

  state() {
    return JSON.parse(this.ctx.storage.sql.exec("SELECT value FROM stored WHERE key = 'state'").one().value);
  }

  /** As if the task had settled long ago. It takes a reset to be seen. */
  age() {
    this.ctx.storage.sql.exec("UPDATE stored SET value = json_set(value, '$.changedAt', 0) WHERE key = 'state'");
  }
}

/** The settings of an identity provider. Only requests for the hostname `localhost` have them. */
let identityProvider = {};

const actions = {
  useIdentityProvider(settings) {
    identityProvider = settings;
  },
  resetTask: ({ task }, env) =>
    env.TASKS.getByName(task)
      .reset()
      .catch((error) => error.message),
  taskState: ({ task }, env) => env.TASKS.getByName(task).state(),
  ageTask: ({ task }, env) => env.TASKS.getByName(task).age(),
  publish: ({ owner, event }, env) => webhooksOf(env, owner).outbox.publish(event),
  objectId: ({ sandbox }, env) => env.SANDBOXES.idFromName(sandbox).toString(),
  snapshots: ({ sandbox, behaviour }, env) => env.SANDBOXES.getByName(sandbox).snapshots(behaviour),
  stall: ({ sandbox, method, times }, env) => env.SANDBOXES.getByName(sandbox).stall(method, times),
  latestSave: async ({ sandbox }, env) => (await env.SANDBOXES.getByName(sandbox).machineState()).save,
  saveSoon: ({ sandbox }, env) => env.SANDBOXES.getByName(sandbox).call("machine", "saveSoon", []),
  patchSave: ({ sandbox, save }, env) => env.SANDBOXES.getByName(sandbox).patchSave(save),
  heldSaves: ({ owner, sandbox }, env) => env.REGISTRIES.getByName(owner).heldSaves(sandbox),
  checkpointShare: ({ owner, id }, env) => env.REGISTRIES.getByName(owner).checkpointShare(id),
  resetAt: ({ owner, sandbox, state }, env) => env.REGISTRIES.getByName(owner).resetAt(sandbox, state),
  reset: ({ sandbox }, env) =>
    env.SANDBOXES.getByName(sandbox)
      .reset()
      .catch((error) => error.message),
  storedKeys: async ({ prefix }, env) => (await env.BACKUPS.list({ prefix })).objects.map(({ key }) => key),
  async damage({ key }, env) {
    const bytes = await (await env.BACKUPS.get(key)).bytes();
    bytes[bytes.length >> 1] ^= 0xff;
    await env.BACKUPS.put(key, bytes);
  },
};

/** Calls a sandbox's method over RPC. The request's body, if there is one, is the input's `body`. */
async function callOverRpc(request, ctx) {
  const { owner, sandbox, method, input } = JSON.parse(new URL(request.url).searchParams.get("call"));
  try {
    const handle = await ctx.exports.Paddock({ props: { owner } }).sandbox(sandbox);
    const result = await handle[method](request.body ? { ...input, body: request.body } : input);
    return result instanceof Response ? result : Response.json(result ?? null);
  } catch ({ code, message }) {
    return Response.json({ error: { code, message } }, { status: 599 });
  }
}

export default {
  async fetch(request, env, ctx) {
    // The HTTP API through a service binding, as the owner in this header.
    const owner = request.headers.get("test-binding-owner");
    if (owner) return ctx.exports.Paddock({ props: { owner } }).fetch(request);
    const { hostname, pathname } = new URL(request.url);
    const name = /^\/__test\/(\w+)$/.exec(pathname)?.[1];
    if (!name) return product.fetch(request, hostname === "localhost" ? { ...env, ...identityProvider } : env, ctx);
    if (name === "rpc") return callOverRpc(request, ctx);
    return Response.json((await actions[name](await request.json(), env)) ?? null);
  },
};

import { setTimeout as delay } from "node:timers/promises";
import { afterAll, expect, inject } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { createClient } from "../../../src/client/client.ts";
import { randomId } from "../../../src/protocol/ids.ts";

/** The platform that all test files share. */
export const platform = inject("platform");

/** A client for a new owner, with the admin's rights, and the levers that a test has on its sandboxes. */
export function connect(address = platform, owner = `owner-${randomId(8)}`) {
  const paddock = createClient({ url: address.url, token: address.token, owner });
  // A snapshot pauses its container for a moment, and the engine refuses to enter one that is paused.
  const docker = (...args) =>
    run(["docker", ...args], { DOCKER_HOST: address.dockerHost }).catch((error) =>
      error.message.includes("is paused") ? delay(200).then(() => docker(...args)) : Promise.reject(error),
    );

  /** One of the actions in `worker.ts`. */
  async function act(name, input) {
    const response = await fetch(`${address.url}/__test/${name}`, { method: "POST", body: JSON.stringify(input) });
    expect(response.status, await response.clone().text()).toBe(200);
    return response.json();
  }

  function sandbox(id) {
    const client = paddock.sandbox(id);
    const containers = async () => {
      const names = await docker(
        "ps",
        "--format={{.Names}}",
        `--filter=name=${await act("objectId", { sandbox: id })}`,
      );
      return names.split("\n").filter((name) => name && !name.endsWith("-proxy"));
    };
    return {
      ...client,
      id,
      containers,
      /** Runs a command that must succeed, and returns its output. */
      async sh(command, options = {}) {
        const result = await client.exec({ command, ...options });
        expect(result, result.stderr).toMatchObject({ outcome: "exited", exitCode: 0 });
        return result.stdout.trimEnd();
      },
      /** Runs a script in the container as root, from outside the product. */
      asRoot: async (script) => docker("exec", (await containers())[0], "sh", "-c", script),
      killContainer: async () => docker("kill", (await containers())[0]),
      resetObject: () => act("reset", { sandbox: id }),
      /** Makes saves "work", "fail", "hang" at their snapshot, or stay "unrecorded", until the object's next reset. */
      snapshots: (behaviour) => act("snapshots", { sandbox: id, behaviour }),
      /** Makes the next calls of one of the container's methods never return. */
      stall: (method, times = 1) => act("stall", { sandbox: id, method, times }),
      pastEvents: async (query = {}) => Array.fromAsync(await client.events({ ...query, follow: false })),
      /** Calls a method over RPC. An error comes back with status 599. */
      rpc(method, input = {}, body = undefined) {
        const call = encodeURIComponent(JSON.stringify({ owner, sandbox: id, method, input }));
        return fetch(`${address.url}/__test/rpc?call=${call}`, body && { method: "POST", body, duplex: "half" });
      },
    };
  }

  const headers = { authorization: `Bearer ${address.token}`, "paddock-owner": owner };
  return {
    ...paddock,
    owner,
    headers,
    act,
    docker,
    sandbox,
    create: async (settings = {}) => sandbox((await paddock.createSandbox(settings)).id),
    /** A raw request to the API, as this owner. */
    http: (path, init = {}) => fetch(`${address.url}${path}`, { ...init, headers: { ...headers, ...init.headers } }),
    async deleteAll() {
      for (const { id } of (await paddock.listTasks()).items) await paddock.deleteTask({ id });
      const { items } = await paddock.listSandboxes();
      await Promise.all(items.map(({ id }) => paddock.sandbox(id).delete()));
    },
  };
}

/** As `connect`, and deletes the owner's sandboxes when the enclosing suite ends. */
export function newOwner() {
  const owner = connect();
  afterAll(() => owner.deleteAll());
  return owner;
}

import { runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Database } from "../../../src/objects/database.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { CheckpointRecords } from "../../../src/sandbox/checkpoint-records.ts";
import { SandboxEgress } from "../../../src/sandbox/egress/sandbox-egress.ts";

const APP = { url: "https://git.test/acme/app", push: true };

/** `start` makes the policy anew over one storage, as a reset of the object does. Nothing is sent. */
async function inSandbox(work) {
  const owner = randomId();
  const credential = { value: "made-up-token", header: "authorization", scheme: "basic" };
  await registryOf(env, owner).rules.put({ name: "forge", hosts: ["git.test"], credential });
  return runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) =>
    work((remotes) => {
      const checkpointRecords = new CheckpointRecords();
      const policy = new SandboxEgress({
        ...{ env, exports, checkpointRecords, database: new Database(storage), registry: registryOf(env, owner) },
        record: { value: { format: 2, owner, settings: { egress: { rules: ["forge"] } } }, describeWith() {} },
        machine: { observe() {} },
        repository: { remotes: () => remotes, goModules: () => [] },
      });
      const entry = { id: randomId(), method: "", host: "", path: "" };
      const write = async () => (await policy.admit({ method: "PUT", url: "https://git.test/api" }, entry)).decision;
      return { checkpointRecords, write };
    }),
  );
}

test("a host stays guarded after its checkout is gone, through a reset, a rollback and a fork", async () => {
  const packed = await inSandbox(async (start) => {
    const before = await start([]).checkpointRecords.pack();
    expect([await start([]).write(), await start([APP]).write()]).toEqual(["allowed", "denied"]);
    const { checkpointRecords, write } = start([]);
    await checkpointRecords.unpack(before, "rollback");
    expect(await write()).toBe("denied");
    return checkpointRecords.pack();
  });
  await inSandbox(async (start) => {
    await start([]).checkpointRecords.unpack(packed, "fork");
    expect(await start([]).write()).toBe("denied");
  });
});

test("the hosts that a sandbox remembers are bounded", () =>
  inSandbox(async (start) => {
    const remotes = Array.from({ length: limits.checkoutHosts + 1 }, (_, at) => ({ url: `https://h${at}.test/a` }));
    await expect(start(remotes).write()).rejects.toMatchObject({ code: "limit_exceeded" });
  }));

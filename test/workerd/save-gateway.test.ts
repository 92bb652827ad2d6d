import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { randomId, sha256Hex } from "../../src/protocol/ids.ts";
import { keyOf, packName, savePrefix } from "../../src/protocol/save.ts";
import { registryOf } from "../../src/registry/registry.ts";
import { SaveGateway } from "../../src/sandbox/machine/save-gateway.ts";

const keysOf = async (id) => (await env.BACKUPS.list({ prefix: savePrefix(id) })).objects.map(({ key }) => key);

/** A save under way, whose container may also read `packs`. */
async function newSave(owner, packs = []) {
  const saveId = randomId();
  const { saves } = registryOf(env, owner);
  await saves.hold("sandbox", [saveId]);
  const props = { owner, saveId, packs, secretHash: await sha256Hex("secret") };
  const gateway = new SaveGateway(Object.defineProperty(createExecutionContext(), "props", { value: props }), env);
  const send = async (method, name, body, authorization = "secret") => {
    const headers = { authorization, "content-length": String(body?.length ?? 0) };
    const response = await gateway.fetch(new Request(`http://gateway.test/${name}`, { method, body, headers }));
    return [response.status, await response.text()];
  };
  async function add(text) {
    const name = packName(saveId, await sha256Hex(text));
    expect(await send("PUT", name, text)).toEqual([200, "stored"]);
    return name;
  }
  return { saveId, saves, send, add };
}

test("a container adds packs to its own save and reads those that it was given, and can do nothing else", async () => {
  const owner = randomId();
  const earlier = await (await newSave(owner)).add("earlier");
  const foreign = await (await newSave(randomId())).add("foreign");
  const { send, add, saveId } = await newSave(owner, [earlier]);
  const own = await add("own");

  const refused = [
    ["GET", foreign],
    ["GET", earlier, undefined, "guess"],
    ["PUT", own, "own", ""],
    ["PUT", earlier, "earlier"],
    ["PUT", `${saveId}/snapshot/x`, "x"],
    ["DELETE", earlier],
    ["DELETE", own],
  ];
  for (const request of refused) expect((await send(...request))[0], request.join()).toBe(403);
  expect((await send("PUT", own, "other bytes"))[0]).toBe(502);
  expect([await send("GET", earlier), await send("GET", own)]).toEqual([
    [200, "earlier"],
    [200, "own"],
  ]);
});

test.each([
  ["first", "second"],
  ["second", "first"],
])("a shared pack outlives its save and the %s fork, and goes with the %s", async (early, late) => {
  const { saveId, saves, add } = await newSave(randomId());
  const [shared] = [await add("shared"), await add("dropped")];
  for (const fork of [early, late]) await saves.hold(fork, [shared]);
  await saves.release("sandbox");
  await saves.release(early);
  expect(await keysOf(saveId)).toEqual([keyOf(shared)]);
  await saves.release(late);
  expect(await keysOf(saveId)).toEqual([]);
});

test("a pack that arrives after its save was given up is not left in the bucket", async () => {
  const { saveId, saves, add } = await newSave(randomId());
  await saves.release("sandbox");
  await add("late");
  expect(await keysOf(saveId)).toEqual([]);
});

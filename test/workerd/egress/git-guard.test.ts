import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { inspectPush } from "../../../src/egress/git-guard.ts";
import { readPushHead } from "../../../src/egress/push-parser.ts";
import { objectionTo } from "../../../src/policy/push-rules.ts";
import { DEFAULT_GIT_POLICY } from "../../../src/protocol/api/egress.ts";
import { limits } from "../../../src/protocol/limits/index.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const [ZERO, ID] = ["0", "a"].map((digit) => digit.repeat(40));
const packet = (text) => `${(Buffer.byteLength(text) + 4).toString(16).padStart(4, "0")}${text}`;
const update = (ref, rest = "", newId = ID) => packet(`${ID} ${newId} ${ref}${rest}`);
const bytesOf = async (stream) => Buffer.from(await new Response(stream).arrayBuffer());

function inChunks(bytes, size = bytes.length) {
  return ReadableStream.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size)),
  );
}

const refUpdate = fc.record({
  ref: fc.string({ unit: fc.constantFrom("refs/heads/", "paddock/", "main", "é", "0000"), minLength: 1 }),
  oldId: fc.constant(ID),
  newId: fc.constantFrom(ID, undefined),
});
const push = fc
  .tuple(fc.array(refUpdate, { maxLength: 5 }), fc.boolean(), fc.constantFrom("", "\n"), fc.uint8Array())
  .map(([updates, shallow, end, pack]) => {
    const lines = updates.map(({ ref, newId }, at) =>
      update(ref, (at === 0 ? "\0 report-status" : "") + end, newId ?? ZERO),
    );
    const head = Buffer.from(`${shallow ? packet(`shallow ${ID}${end}`) : ""}${lines.join("")}0000`);
    return { updates, head, bytes: Buffer.concat([head, pack]) };
  });

test("every update is found and every byte passed on, wherever the chunks end", async () => {
  const property = fc.asyncProperty(push, fc.integer({ min: 1, max: 200 }), async ({ updates, bytes }, size) => {
    const head = await readPushHead(inChunks(bytes, size));
    expect(head.updates).toEqual(updates);
    expect((await bytesOf(head.body)).equals(bytes)).toBe(true);
  });
  await fc.assert(property, SEEDED);
});

test("a head that is cut short is refused", async () => {
  const property = fc.asyncProperty(push, fc.nat(), async ({ head }, at) => {
    await expect(readPushHead(inChunks(head.subarray(0, at % head.length), 50))).rejects.toThrow(/refused this push/);
  });
  await fc.assert(property, SEEDED);
});

test("a damaged head is refused, or read as a host that follows its lengths would read it", async () => {
  const property = fc.asyncProperty(push, fc.nat(), fc.nat(127), async ({ head }, at, byte) => {
    const damaged = Buffer.from(head).fill(byte, at % head.length, (at % head.length) + 1);
    const read = await readPushHead(inChunks(damaged)).catch((error) => error);
    if (read instanceof Error) return void expect(read.code).toBe("egress_denied");
    const refs = [];
    for (let rest = damaged; rest.toString("utf8", 0, 4) !== "0000"; ) {
      const length = Number.parseInt(rest.toString("utf8", 0, 4), 16);
      const line = rest.toString("utf8", 4, length).replace(/\n$/, "");
      if (!line.startsWith("shallow ")) refs.push(line.slice(82).split("\0")[0]);
      rest = rest.subarray(length);
    }
    expect(read.updates.map(({ ref }) => ref)).toEqual(refs);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test("the pack is not read ahead", async () => {
  let pulls = 0;
  const endless = new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(`${update("refs/heads/paddock/a")}0000`)),
    pull: (controller) => controller.enqueue(Buffer.of(pulls++)),
  });
  await readPushHead(endless);
  await scheduler.wait(20);
  expect(pulls).toBeLessThan(5);
});

test.each([
  ["a signed push", `${packet("push-cert\0report-status")}${update("refs/heads/main")}0000`, /signed/],
  ["a delimiter", `0001${update("refs/heads/main")}0000`, /packet lines/],
  ["too many refs", update("refs/heads/paddock/a").repeat(limits.pushRefs + 1), /too many refs/],
  ["too long a head", packet(`shallow ${ID}`).repeat(limits.pushHeadBytes / 50), /too many refs/],
])("%s is refused", (_, text, message) => expect(readPushHead(inChunks(Buffer.from(text)))).rejects.toThrow(message));

test("by default only branches under paddock/ may be written, and none deleted", () => {
  const passes = (ref, deletes = false, policy = DEFAULT_GIT_POLICY) =>
    !objectionTo({ ref, newId: deletes ? undefined : ID }, policy);
  const refs = [
    "paddock/fix",
    "paddock/a/é",
    "main",
    "paddock",
    "paddock/",
    "paddock2/a",
    "paddock/../main",
    "Paddock/a",
  ];
  expect(refs.filter((name) => passes(`refs/heads/${name}`))).toEqual(["paddock/fix", "paddock/a/é"]);
  expect(["refs/tags/paddock/a", "refs/for/main", "paddock/a", "HEAD"].filter((ref) => passes(ref))).toEqual([]);
  expect(passes("refs/heads/paddock/a", true)).toBe(false);

  const wide = { branches: ["bot/*"], tags: true, deletions: true };
  expect(["refs/heads/bot/a", "refs/tags/v1", "refs/heads/main"].map((ref) => passes(ref, true, wide))).toEqual([
    true,
    true,
    false,
  ]);
});

test("a push with options is refused, and so is a compressed one", async () => {
  const request = (headers) =>
    new Request("https://git.test/", {
      method: "POST",
      headers,
      body: `${update("refs/heads/paddock/a", "\0 report-status push-options")}0000`,
    });
  const guard = { policy: DEFAULT_GIT_POLICY };
  expect((await inspectPush(request(), guard)).reason).toMatch(/Push options/);
  await expect(inspectPush(request({ "content-encoding": "gzip" }), guard)).rejects.toThrow(/compressed/);
});

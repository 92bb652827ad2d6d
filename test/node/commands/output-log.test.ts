import * as fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf, OutputLog } from "../../../src/protocol/daemon/output-log.ts";
import { limits } from "../../../src/protocol/limits/index.ts";

const SEEDED = { seed: 20_260_101, numRuns: 500 };
const STREAMS = ["stdout", "stderr"];

/** Bytes of characters of every length, in any order, so both whole and broken ones come up. */
const bytes = fc.oneof(
  fc.string({ unit: "binary", minLength: 1, maxLength: 3 }).map((text) => Buffer.from(text)),
  fc.array(fc.constantFrom(...Buffer.from("aé€😀\ufeff"), 0xff), { minLength: 1, maxLength: 6 }).map(Buffer.from),
);
const write = fc.record({ stream: fc.constantFrom(...STREAMS), bytes });
const writes = fc.array(write, { maxLength: 40, size: "max" });
const read = fc.record({ maxBytes: fc.integer({ min: 1, max: 9 }) });
const steps = fc.array(fc.oneof(write, read), { maxLength: 80, size: "max" });

const written = (list, stream) =>
  Buffer.concat(list.filter((step) => step.bytes && (!stream || step.stream === stream)).map((step) => step.bytes));
const dataOf = (items, stream) => items.filter((item) => !stream || item.stream === stream).map(({ data }) => data);
const decoded = (items, stream) => Buffer.concat(dataOf(items, stream).map((data) => Buffer.from(data, "base64")));

function logOf(list, maxBytes) {
  const log = new OutputLog(maxBytes);
  for (const { stream, bytes } of list) log.append(stream, bytes);
  return log;
}

/** Plays the steps, with a reader that knows nothing but its last cursor and sets the pace. */
function play(list, encoding, maxBytes) {
  const log = new OutputLog(maxBytes);
  const items = [];
  log.keepFrom = 0;
  for (const step of [...list, { maxBytes: Number.POSITIVE_INFINITY, finished: true }]) {
    if (step.bytes) log.append(step.stream, step.bytes);
    else {
      const page = chunksOf(log.read({ after: log.keepFrom, maxBytes: step.maxBytes }), encoding, step.finished);
      items.push(...page.items);
      log.keepFrom = page.cursor;
    }
  }
  return items;
}

test("however writes and reads are cut and interleaved, a reader gets each byte once and in order", async () => {
  const property = fc.property(steps, fc.nat(50), (list, maxBytes) => {
    const items = play(list, "base64", maxBytes);
    for (const stream of [...STREAMS, undefined]) expect(decoded(items, stream)).toEqual(written(list, stream));
  });
  await fc.assert(property, SEEDED);
});

test("and as text, it gets what decoding each whole stream would give", async () => {
  const property = fc.property(steps, fc.nat(50), (list, maxBytes) => {
    const items = play(list, "utf8", maxBytes);
    for (const stream of STREAMS) expect(dataOf(items, stream).join("")).toBe(written(list, stream).toString());
  });
  await fc.assert(property, SEEDED);
});

test("a log keeps exactly its last bytes, and shows where a cursor was too old", async () => {
  const property = fc.property(writes, fc.nat(60), fc.nat(200), (list, maxBytes, after) => {
    const whole = written(list);
    const slice = logOf(list, maxBytes).read({ after, maxBytes: 1000 });
    expect(slice.from).toBe(Math.min(Math.max(after, whole.length - maxBytes), whole.length));
    expect(decoded(chunksOf(slice, "base64", true).items)).toEqual(whole.subarray(slice.from));
  });
  await fc.assert(property, SEEDED);
});

test("a stored tail reads from every cursor as the live log did", async () => {
  const property = fc.property(writes, fc.nat(60), (list, tailBytes) => {
    const log = logOf(list, 1000);
    const tail = log.read({ tailBytes, maxBytes: tailBytes });
    const stored = OutputLog.holding(JSON.parse(JSON.stringify(tail)));
    for (let after = tail.from; after <= tail.end; after++)
      expect(stored.read({ after, maxBytes: 7 })).toEqual(log.read({ after, maxBytes: 7 }));
  });
  await fc.assert(property, { ...SEEDED, numRuns: 200 });
});

test("a program that keeps changing streams is held to the limit of pieces, and is stopped for a reader before that", () => {
  const list = Array.from({ length: limits.processLogPieces + 10 }, (_, index) => ({
    stream: STREAMS[index % 2],
    bytes: Buffer.from("x"),
  }));
  const log = logOf(list, limits.processLogBytes);
  expect([log.read({ maxBytes: 0 }).from, log.congested]).toEqual([10, false]);
  log.keepFrom = 10;
  expect(log.congested).toBe(true);
});

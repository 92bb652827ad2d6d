import { randomBytes } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { AGENTS, newSession, ownerWithModel, sessionOf } from "../support/agents.ts";

const { model, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

/** A PNG of random pixels, which no one can compress. About 330 KB as base64. */
function noise(side = 288) {
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    const framed = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
    framed.writeUInt32BE(data.length);
    framed.writeUInt32BE(crc32(body), framed.length - 4);
    return framed;
  };
  const header = Buffer.from([0, 0, side >> 8, side, 0, 0, side >> 8, side, 8, 2, 0, 0, 0]);
  const rows = Buffer.concat(Array.from({ length: side }, () => randomBytes(1 + 3 * side).fill(0, 0, 1)));
  const chunks = [chunk("IHDR", header), chunk("IDAT", deflateSync(rows)), chunk("IEND", Buffer.alloc(0))];
  const data = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]).toString("base64");
  return { mediaType: "image/png", data };
}

const ASKS_FOR_SUMMARY = { claude: "create a detailed summary", codex: "CONTEXT CHECKPOINT COMPACTION" };

test.for(AGENTS)(
  "%s goes on past the size of a conversation by compacting it, and resumes from the summary",
  async (agent) => {
    const summary = `SUMMARY-BY-${agent}`;
    model.on(ASKS_FOR_SUMMARY[agent], { say: `<summary>${summary}</summary>` });
    const session = await newSession(sandbox, { agent });
    const images = Array.from({ length: 20 }, () => noise());
    for (let count = 0; count < 4; count++)
      expect((await session.finish(script({ say: "Seen." }), { images })).text).toBe("Seen.");
    expect(JSON.stringify(await session.transcript())).not.toContain(summary);
    const last = script({ say: "LAST-WORDS" });
    await session.finish(last);

    // A fork starts a new process from the stored copy.
    const fork = sessionOf(sandbox, (await session.call("forkSession")).id);
    const next = script();
    await fork.finish(next);
    for (const text of [summary, last, "LAST-WORDS"]) expect(callWith(next).body.includes(text), text).toBe(true);
  },
);

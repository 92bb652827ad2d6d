import { randomBytes } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { AGENTS, newSession, ownerWithModel, sessionOf } from "../e2e/support/agents.ts";

const { model, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox({ budget: null });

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

describe.each(AGENTS)("%s", (agent) => {
  const summary = `SUMMARY-BY-${agent}`;
  model.on(ASKS_FOR_SUMMARY[agent], { say: `<summary>${summary}</summary>` });

  /** A fork starts a new process from the stored copy, and must know all that the running process does. */
  async function expectResumable(session) {
    const [last, next] = [script({ say: "LAST-WORDS" }), script()];
    await session.finish(last);
    const fork = sessionOf(sandbox, (await session.call("forkSession")).id);
    await fork.finish(next);
    const ours = (prompt) => new Set(callWith(prompt).body.match(/cue-\d+\.|[A-Z]+-(BY-\w+|WORDS|OUTPUT)/g));
    const resumed = ours(next);
    expect(resumed).toContain(summary);
    await session.finish(next);
    expect(resumed).toEqual(ours(next));
    expect(JSON.stringify(await session.transcript())).not.toContain(summary);
  }

  test("a session resumes from a compaction that the agent made in the middle of a turn", async () => {
    const session = await newSession(sandbox, { agent });
    await session.finish(script({ say: "FIRST-WORDS" }));
    const full = [{ run: "echo TOOL-OUTPUT", inputTokens: 990_000 }];
    await session.finish(script(() => full.shift() ?? { say: "Done." }));
    await expectResumable(session);
  });

  test("a session takes more images than a conversation holds, by compacting it", async () => {
    const session = await newSession(sandbox, { agent });
    const images = Array.from({ length: 20 }, () => noise());
    for (let count = 0; count < 3; count++)
      expect((await session.finish(script({ say: "Seen." }), { images })).text).toBe("Seen.");
    await expectResumable(session);
  });
});

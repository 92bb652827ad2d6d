import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { withSessions } from "./support.ts";

test("a turn that never started keeps its prompt, which a list cuts short", () =>
  withSessions(async ({ sessions, create, submit }) => {
    const session = await create();
    const prompt = "é".repeat(limits.listedPromptChars + 1);
    const [running, queued] = [await submit(session), await submit(session, { prompt })];
    expect([running.prompt, queued.prompt]).toEqual([undefined, prompt]);
    expect(await sessions.cancel(session, queued.id)).toMatchObject({ status: "cancelled", prompt });
    expect(sessions.turns(session, { limit: 10 }).items[1]).toMatchObject({
      prompt: prompt.slice(1),
      promptTruncated: true,
    });

    for (let more = 0; more < limits.keptUnsentPrompts; more++)
      await sessions.cancel(session, (await submit(session)).id);
    expect((await sessions.turn(session, queued.id)).prompt).toBeUndefined();
  }));

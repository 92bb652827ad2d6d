import { describe, expect, test } from "vitest";
import { AGENTS, containing, newSession, ownerWithModel, running, sessionOf, usualTest } from "../support/agents.ts";
import { removeSnapshot, stateOf } from "../support/saves.ts";

const { paddock, script, callWith } = await ownerWithModel();

const WENT_BACK = "The workspace went back";

// A sleep or a crash takes a while, so the agents go through each side by side.
const forAll = (work) => Promise.all(AGENTS.map(work));

/** A session of each agent that remembers all the prompts that `prompt` has given it. */
async function sessionsIn(sandbox) {
  return forAll(async (agent) => {
    const session = await newSession(sandbox, { agent });
    const prompts = [];
    const prompt = (...steps) => prompts[prompts.push(script(...steps)) - 1];
    /** Runs a turn, checks that the model got every earlier prompt, and returns the newest as the model got it. */
    async function remembers(where = session) {
      const next = prompt();
      await where.finish(next);
      expect(callWith(next).body.match(/cue-\d+\./g)).toEqual(expect.arrayContaining(prompts));
      return callWith(next).heard.findLast(({ text }) => text.includes(next)).text;
    }
    return { ...session, agent, prompt, remembers };
  });
}

describe("one sandbox, through each kind of fault", async () => {
  const sandbox = await paddock.create();
  const sessions = await sessionsIn(sandbox);
  const each = (work) => Promise.all(sessions.map(work));

  test("a crash before any save: the turn is lost, the next has its context and is told", async () => {
    await sandbox.snapshots("fail");
    await each((session) => session.remembers());
    const turns = await each((session) => session.submit(script({ run: "sleep 7200" })));
    await expect.poll(() => running(sandbox, "sleep 7200")).toHaveLength(AGENTS.length);
    await sandbox.killContainer();

    const lost = { status: "failed", code: "container_lost", reason: containing("lost") };
    expect(await each((session, index) => session.ended(turns[index]))).toMatchObject(AGENTS.map(() => lost));
    expect(await sandbox.get()).toMatchObject({ state: "sleeping", lastRollback: expect.any(Object) });
    await sandbox.snapshots("work");
    for (const heard of await each((session) => session.remembers())) expect(heard).toContain(WENT_BACK);
    for (const heard of await each((session) => session.remembers())) expect(heard).not.toContain(WENT_BACK);
    expect(JSON.stringify(await each((session) => session.transcript()))).not.toContain(WENT_BACK);
  });

  test("the workspace is saved soon after a turn", async () => {
    const [{ endedAt }] = await each((session) => session.finish(session.prompt()));
    await expect.poll(async () => (await sandbox.get()).savedAt > endedAt).toBe(true);
  });

  test("an object's reset: the turn runs once, its wait goes on, and no event is missed or repeated", async () => {
    const words = Array.from({ length: 40 }, (_, index) => `${index} `);
    for (const session of sessions) {
      const prompt = session.prompt(
        { run: `echo line >> ${session.agent}.log; until [ -e ${session.agent}.go ]; do sleep 0.1; done` },
        { say: words },
      );
      const waiting = session.run(prompt);
      await expect.poll(() => sandbox.sh("ls")).toContain(`${session.agent}.log`);
      await sandbox.resetObject();
      await sandbox.sh(`touch ${session.agent}.go`);
      const turn = await waiting;
      expect(turn).toMatchObject({ status: "done", text: words.join("") });
      expect(await sandbox.sh(`cat ${session.agent}.log`)).toBe("line");
      const events = (await session.events()).filter((event) => event.turn === turn.id);
      const text = events.flatMap((event) => (event.type === "message.delta" ? event.text : [])).join("");
      expect(text).toBe(turn.text);
      expect(events.map(({ type }) => type).filter((type) => !/delta|usage/.test(type))).toEqual([
        "turn.queued",
        "turn.started",
        "message",
        "tool.call",
        "tool.result",
        "message",
        "turn.ended",
      ]);
    }
  });

  test("after a reset, the queue moves on with no caller there to wake the object", async () => {
    const [session] = sessions;
    const [first, second] = [session.prompt({ run: "echo line >> queue.log; sleep 1" }), session.prompt()];
    const turns = [await session.submit(first), await session.submit(second)];
    await sandbox.resetObject();
    await expect.poll(() => callWith(second)).toBeDefined();
    for (const turn of turns) expect((await session.ended(turn)).status).toBe("done");
    expect(await sandbox.sh("cat queue.log")).toBe("line");
  });

  test("a sleep ends the running turn and those behind it, and reads do not wake the sandbox", async () => {
    const turns = await each(async (session) => [
      await session.submit(script({ run: "sleep 7201" })),
      await session.submit("Never sent."),
    ]);
    await expect.poll(() => running(sandbox, "sleep 7201")).toHaveLength(AGENTS.length);
    await sandbox.sleep();

    const slept = { status: "failed", code: "sandbox_slept", reason: containing("slept") };
    await each(async (session, index) => {
      for (const turn of turns[index]) expect(await session.ended(turn)).toMatchObject(slept);
      for (const read of ["getSession", "listTurns", "readTranscript", "listRequests", "listTasks"])
        await session.call(read);
    });
    expect(await sandbox.containers()).toEqual([]);
    for (const heard of await each((session) => session.remembers())) expect(heard).not.toContain(WENT_BACK);
  });

  test("a wake on a fresh image, as after an upgrade", async () => {
    await sandbox.sleep();
    await removeSnapshot(paddock, sandbox);
    await each((session) => session.remembers());
  });

  test("a fork of a checkpoint goes on with the same sessions", async () => {
    const fork = await paddock.create({ from: (await sandbox.createCheckpoint()).id });
    await each(async (session) => {
      const forked = sessionOf(fork, session.id);
      expect(await forked.transcript()).toEqual(await session.transcript());
      await session.remembers(forked);
    });
  });
});

usualTest()("a silent turn holds the sandbox awake, and a warm agent does not", async () => {
  const sandbox = await paddock.create({ idleTimeoutMs: 5000 });
  const session = await newSession(sandbox, { agent: "codex" });
  await session.finish(script({ run: "sleep 7" }));
  await expect.poll(stateOf(sandbox)).toBe("sleeping");
});

import { describe, expect, test } from "vitest";
import {
  AGENTS,
  can,
  cliOf,
  containing,
  newSession,
  ownerWithModel,
  pause,
  running,
  usualTest,
} from "../support/agents.ts";

const { model, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

const STUBBORN = "setsid sleep 7001 & (trap '' TERM INT HUP; sleep 7002) & sleep 7003";
const stubborn = () => running(sandbox, "sleep 700[0-9]");
const untilStubborn = () => expect.poll(stubborn).toHaveLength(3);

describe.each(AGENTS)("%s", (agent) => {
  test("a cancel returns when the tool's processes are gone, and the session goes on", async () => {
    const session = await newSession(sandbox, { agent });
    const [first, skipped, next] = [script({ run: STUBBORN }), script(), script()];
    const [turn, queued] = [await session.submit(first), await session.submit(skipped)];
    await untilStubborn();
    await expect.poll(async () => (await session.transcript()).at(-1).type).toBe("tool.call");
    expect((await session.cancel(queued)).status).toBe("cancelled");
    expect((await session.cancel(turn)).status).toBe("cancelled");
    expect(await stubborn()).toEqual([]);
    expect((await session.transcript()).at(-1)).toMatchObject({ type: "tool.result", isError: true });

    const done = await session.finish(next);
    expect(callWith(next).body.match(/cue-\d+\./g)).toEqual([first, next]);
    expect((await session.cancel(done)).status).toBe("done");
  });

  test("a turn that is cancelled while the model thinks is remembered, with what it had done", async () => {
    const session = await newSession(sandbox, { agent });
    const hold = pause();
    const turn = await session.submit(script({ run: "echo SEEN-$((6 * 7))" }, hold.step));
    await hold.reached;
    await session.cancel(turn);
    const next = script();
    await session.finish(next);
    expect(callWith(next).body).toContain("SEEN-42");
  });

  test("a turn that is cancelled as it starts, or runs out of time, says so and leaves the session whole", async () => {
    const session = await newSession(sandbox, { agent });
    expect((await session.cancel(await session.submit(script(pause().step)))).status).toBe("cancelled");
    for (const timeoutMs of [150, 1000]) {
      const turn = await session.run(script({ run: STUBBORN }), { timeoutMs });
      expect(turn).toMatchObject({ status: "timed_out", reason: containing(`${timeoutMs} ms`) });
      expect(await stubborn()).toEqual([]);
    }
    await session.finish(script());
  });

  test("a cancel lets git remove its lock, and a slow clean-up finish, before it kills", async () => {
    const cwd = `/workspace/${agent}-hooked`;
    await sandbox.sh(`git init -q ${cwd}; cd ${cwd}; git config user.name A; git config user.email a@a.test
      echo 1 > file; git add file; git commit -qm First; echo 2 > file
      printf '#!/bin/sh\\nexec >/dev/null 2>&1\\ntrap "sleep 0.3; touch cleaned; exit 1" TERM\\nsleep 7300 & wait' > .git/hooks/pre-commit
      chmod +x .git/hooks/pre-commit`);
    const session = await newSession(sandbox, { agent, cwd });
    const turn = await session.submit(script({ run: "git commit -am Second" }));
    // At once: a CLI may treat a command that has only just started in another way.
    await sandbox.sh("until pgrep -fx 'sleep 7300'; do sleep 0.01; done");
    await session.cancel(turn);
    expect(await sandbox.sh(`cd ${cwd}; ls; find .git -name '*.lock'`)).toBe("cleaned\nfile");
  });

  test("a cancel spares a server that an earlier turn detached", async () => {
    const session = await newSession(sandbox, { agent });
    await session.finish(script({ run: "setsid -f sleep 7300 > /dev/null 2>&1" }));
    const turn = await session.submit(script({ run: STUBBORN }));
    await untilStubborn();
    await session.cancel(turn);
    expect(await running(sandbox, "sleep 7[0-9]+")).toEqual(["sleep 7300"]);
    await session.call("deleteSession");
    expect(await running(sandbox, "sleep 7[0-9]+")).toEqual([]);
  });

  test("a CLI that is killed fails its turn and leaves no shell behind", async () => {
    const session = await newSession(sandbox, { agent });
    const [earlier, next] = [script(), script()];
    await session.finish(earlier);
    const turn = await session.submit(script({ run: STUBBORN }));
    await untilStubborn();
    await sandbox.sh(`pkill -KILL -nf ${cliOf(agent)}`);
    expect(await session.ended(turn)).toMatchObject({
      status: "failed",
      code: "agent_error",
      reason: containing("SIGKILL"),
    });
    expect(await stubborn()).toEqual([]);
    await session.finish(next);
    expect(callWith(next).body).toContain(earlier);
  });

  test.runIf(can(agent).steering).each(["a tool call", "the final answer"])(
    "a steer during %s joins the running turn, once",
    async (moment) => {
      const session = await newSession(sandbox, { agent });
      const hold = pause(moment === "a tool call" ? { run: "true" } : { say: "First thoughts." });
      const steer = script({ say: "Steered." });
      const turn = await session.submit(script(hold.step, { say: "Not steered." }));
      await hold.reached;
      const options = { whenBusy: "steer", idempotencyKey: "steer" };
      expect((await session.submit(steer, options)).id).toBe(turn.id);
      expect((await session.submit(steer, options)).id).toBe(turn.id);
      hold.go();
      expect(await session.ended(turn)).toMatchObject({ status: "done", text: "Steered." });

      const idle = await session.finish(script({ say: "A turn of its own." }), { whenBusy: "steer" });
      expect(idle.text).toBe("A turn of its own.");
      expect(model.calls.at(-1).body.split(steer)).toHaveLength(2);
      expect((await session.transcript()).filter(({ text }) => text === steer)).toMatchObject([{ turn: turn.id }]);
    },
  );

  test.runIf(can(agent).backgroundJobs)(
    "background tasks outlive their turn and another's cancel, and can be listed and stopped",
    async () => {
      const session = await newSession(sandbox, { agent });
      const tasks = async () => (await session.call("listTasks")).items;
      await session.finish(script({ run: "sleep 7100", background: true }, { run: "sleep 7101", background: true }));
      expect(await tasks()).toHaveLength(2);

      const turn = await session.submit(script({ run: STUBBORN }));
      await untilStubborn();
      await session.cancel(turn);
      expect(await running(sandbox, "sleep 7[0-9]+")).toEqual(["sleep 7100", "sleep 7101"]);

      const { id: task } = (await tasks()).find(({ description }) => description.includes("7100"));
      await session.call("stopTask", { task });
      await expect.poll(() => running(sandbox, "sleep 7[0-9]+")).toEqual(["sleep 7101"]);
      await expect(session.call("stopTask", { task })).rejects.toMatchObject({ code: "not_found" });

      await session.call("deleteSession");
      expect(await running(sandbox, "sleep 7[0-9]+")).toEqual([]);
      expect(await sandbox.sh(`find /var/lib/paddock-sessions/agent -name ${session.id}`)).toBe("");
    },
  );
});

usualTest()("Claude does no work of its own when a background task ends between turns", async () => {
  const session = await newSession(sandbox, { agent: "claude" });
  await session.finish(script({ run: "until [ -e go ]; do sleep 0.1; done", background: true }));
  model.on("<status>completed</status>", { run: "touch unprompted" });
  await sandbox.sh("touch go");
  await expect.poll(async () => (await session.call("listTasks")).items).toEqual([]);
  await sandbox.sh("sleep 1");
  expect((await session.finish(script({ say: "The answer to this." }))).text).toBe("The answer to this.");
  expect(await sandbox.sh("ls")).not.toContain("unprompted");
});

usualTest()("Claude's turn lasts until its subagent has reported back, and counts what that used", async () => {
  const session = await newSession(sandbox, { agent: "claude" });
  const errand = script({ run: "sleep 1; touch by-subagent" }, { say: "ERRAND-RUN" });
  const input = { description: "errand", prompt: errand, subagent_type: "general-purpose", run_in_background: true };
  model.on("ERRAND-RUN", { say: "It is back." });
  const before = model.calls.length;
  const turn = await session.finish(script({ call: "Agent", input }, { say: "I have sent it off." }));
  expect(turn).toMatchObject({ text: "It is back.", usage: { outputTokens: 10 * (model.calls.length - before) } });
  expect(await sandbox.sh("ls")).toContain("by-subagent");
});

usualTest()("a subagent of Codex's does no work once the turn is over", async () => {
  const session = await newSession(sandbox, { agent: "codex" });
  const hold = pause({ run: "touch unattended" });
  const input = { task_name: "errand", message: script(hold.step), fork_turns: "none" };
  const leave = () => hold.reached.then(() => ({ say: "I leave it at that." }));
  await session.finish(script({ call: "spawn_agent", namespace: "collaboration", input }, leave));
  hold.go();
  expect(await sandbox.sh("sleep 1; ls")).not.toContain("unattended");
});

usualTest()("a prompt that a checkout's hook keeps from Claude fails its turn", async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo NOT-TODAY >&2; exit 2" }] }] };
  await sandbox.sh(`mkdir -p hooked/.claude; echo '${JSON.stringify({ hooks })}' > hooked/.claude/settings.json`);
  const session = await newSession(sandbox, { agent: "claude", cwd: "hooked" });
  expect(await session.run("Hello.")).toMatchObject({ status: "failed", reason: containing("NOT-TODAY") });
});

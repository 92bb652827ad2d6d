import { describe, expect, test } from "vitest";
import { REPLY_USAGE } from "../../../scripts/scripted-model/script.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import {
  AGENTS,
  can,
  cliOf,
  containing,
  newSession,
  ownerWithModel,
  pause,
  ROUTES,
  sessionOf,
} from "../support/agents.ts";

const { paddock, model, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox({ env: { MY_TOKEN: "from-the-sandbox" } });

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const times = (count) => Object.fromEntries(Object.entries(REPLY_USAGE).map(([name, each]) => [name, count * each]));

describe.each(AGENTS)("%s", (agent) => {
  test("makes tool calls, finishes a turn and remembers it in the next, in the same process", async () => {
    const session = await newSession(sandbox, { agent });
    const first = script(
      { create: `/workspace/${agent}.txt`, content: "hello\n" },
      { run: `cat ${agent}.txt; id -un; echo $MY_TOKEN; grep -E '^(CapEff|NoNewPrivs)' /proc/self/status; exit 3` },
      { say: ["All ", "done."] },
    );
    const turn = await session.finish(first);
    expect(turn).toMatchObject({ text: "All done.", usage: times(3) });
    expect(callWith(first).key).toBe(ROUTES[agent].key);
    // A new version of an agent may bring a default model that the prices lack.
    expect(await paddock.getPrice({ model: callWith(first).model })).toMatchObject({ source: "built-in" });

    const output = "hello\nagent\nfrom-the-sandbox\nCapEff:\t0000000000000000\nNoNewPrivs:\t1";
    expect(await session.transcript()).toMatchObject([
      { type: "message", role: "user", text: first, turn: turn.id },
      { type: "tool.call", summary: `/workspace/${agent}.txt` },
      { type: "tool.result", isError: false },
      { type: "tool.call", summary: containing("id -un") },
      // Gemini CLI does not tell how a command exited.
      { type: "tool.result", isError: agent !== "gemini", output: containing(output) },
      { type: "message", role: "assistant", text: "All done." },
    ]);
    const events = await session.events();
    expect(events.slice(0, 3).map(({ type }) => type)).toEqual(["session.created", "turn.queued", "turn.started"]);
    expect(events.at(-1)).toMatchObject({ type: "turn.ended", status: "done", text: "All done." });
    const deltas = events.filter(({ type }) => type === "message.delta");
    expect(deltas.map(({ text }) => text).join("")).toBe("All done.");
    expect(deltas[0].id).toBe(events.findLast(({ type }) => type === "message").id);

    const cli = () => sandbox.sh(`pgrep -nf ${cliOf(agent)}`);
    const pid = await cli();
    const second = script({ say: "Again." });
    expect((await session.finish(second)).usage).toMatchObject(times(1));
    expect(callWith(second).body).toContain(first);
    expect(await cli()).toBe(pid);
  });

  test("gets a 200 KB prompt whole, its images, and a run header in it only as text", async () => {
    const session = await newSession(sandbox, { agent });
    const header = `paddock-run/1 ${JSON.stringify({ agent, cwd: "/workspace", mode: "plan" })}`;
    const prompt = `${header}\n${script({ run: "id -un" })}\r\n${"€ line\n".repeat(25_000)}end`;
    await session.finish(prompt, { images: [{ mediaType: "image/png", data: PIXEL }] });

    expect(model.calls.at(-1).heard.some(({ text }) => text.includes(prompt))).toBe(true);
    expect(model.calls.at(-1).body).toMatch(/image\/png/);
    const [asked, , result] = await session.transcript();
    expect(asked).toMatchObject({ text: prompt, images: 1 });
    expect(result.output.trim()).toBe("agent");
    expect(model.calls.at(-1).body.split("paddock-run/1")).toHaveLength(2);

    await session.finish("/clear");
    expect(model.calls.at(-1).heard.map(({ text }) => text)).toEqual(
      expect.arrayContaining([containing("/clear"), containing(prompt)]),
    );
  });

  test("keeps to its folder, instructions, model and effort, and follows a change", async () => {
    const cwd = `/workspace/${agent}-app`;
    await sandbox.sh(`mkdir ${cwd}; echo RULE-OF-THE-CHECKOUT > ${cwd}/${agent === "claude" ? "CLAUDE" : "AGENTS"}.md`);
    const instructions = `${"word ".repeat(4500)}SPEAK-LIKE-A-SAILOR${" word".repeat(4500)}`;
    const [low, high] = can(agent).efforts.length > 0 ? ["low", "high"] : [];
    const session = await newSession(sandbox, { agent, cwd, instructions, effort: low });
    const { items: models } = await session.call("listModels");
    expect(models.filter(({ isDefault }) => isDefault)).toHaveLength(1);
    const seen = async (options) => {
      const prompt = script({ run: "pwd" });
      await session.finish(prompt, options);
      const { model, body } = callWith(prompt);
      return { model, body, effort: [...body.matchAll(/"effort":"(\w+)"/g)].map(([, each]) => each) };
    };

    const usual = await seen();
    expect(usual.body).toContain("RULE-OF-THE-CHECKOUT");
    expect(usual.body).toContain("SPEAK-LIKE-A-SAILOR");
    if (low) expect(usual.effort).toContain(low);
    expect((await session.transcript()).at(-2).output.trim()).toBe(cwd);

    const other = { anthropic: "claude-sonnet-4-6", openai: "gpt-6.2-sol", google: "gemini-2.5-pro" }[
      ROUTES[agent].rule
    ];
    expect(await seen({ model: other, effort: high })).toMatchObject({
      model: other,
      effort: expect.arrayContaining(high ? [high] : []),
    });
    expect((await seen()).model).toBe(usual.model);

    await session.call("updateSession", { model: other, cwd: "/workspace", instructions: "SPEAK-LIKE-A-JUDGE" });
    expect(await seen()).toMatchObject({ model: other, body: containing("SPEAK-LIKE-A-JUDGE") });
    expect((await session.transcript()).at(-2).output.trim()).toBe("/workspace");
    await session.call("updateSession", { model: null });
    const last = await seen({ mode: "plan" });
    expect(last.model).toBe(usual.model);
    expect(last.body.match(/cue-\d+\./g).length).toBeGreaterThanOrEqual(5);
  });

  test("reads the other agent's instruction file when the checkout has only that", async () => {
    const cwd = `/workspace/${agent}-guest`;
    await sandbox.sh(`mkdir ${cwd}; echo RULE-FOR-THE-OTHER > ${cwd}/${agent === "claude" ? "AGENTS" : "CLAUDE"}.md`);
    const prompt = script();
    await (await newSession(sandbox, { agent, cwd, approvals: "ask" })).finish(prompt);
    expect(callWith(prompt).body.includes("RULE-FOR-THE-OTHER")).toBe(true);
  });

  test("a fork has its parent's past, and neither has what the other says next", async () => {
    const parent = await newSession(sandbox, { agent, name: "parent" });
    const [shared, left, right] = [script(), script(), script()];
    await parent.finish(shared);
    const fork = sessionOf(sandbox, (await parent.call("forkSession")).id);
    const turns = await Promise.all([parent.finish(left), fork.finish(right)]);
    expect(turns).toMatchObject([{ usage: times(1) }, { usage: times(1) }]);
    expect(callWith(right).body.match(/cue-\d+\./g)).toEqual([shared, right]);
    expect(callWith(left).body.match(/cue-\d+\./g)).toEqual([shared, left]);

    await parent.call("deleteSession");
    await fork.finish(script(), { mode: "plan" });
    expect(model.calls.at(-1).body).toContain(shared);
    expect((await fork.transcript())[0]).toMatchObject({ text: shared, session: fork.id });
  });

  test("a running turn's conversation is kept as it goes", async () => {
    const session = await newSession(sandbox, { agent });
    const hold = pause();
    const turn = await session.submit(script({ run: "echo SEEN-$((6 * 7))" }, hold.step));
    await hold.reached;
    const whatAForkKnows = async () => {
      const [fork, prompt] = [sessionOf(sandbox, (await session.call("forkSession")).id), script()];
      await fork.finish(prompt);
      return callWith(prompt).body.includes("SEEN-42");
    };
    await expect.poll(whatAForkKnows, { interval: 500 }).toBe(true);
    await session.cancel(turn);
  });

  test("text that a line reader or a UTF-8 decoder could trip on passes both ways", async () => {
    const session = await newSession(sandbox, { agent });
    const odd = "a\u2028b\u2029c\r\nd\0e 😀";
    expect((await session.finish(`${script({ say: odd })} ${odd} \ud83d`)).text).toBe(odd);
    expect(model.calls.at(-1).heard.some(({ text }) => text.includes(`${odd} \ufffd`))).toBe(true);
  });

  test("queues turns in order, and a repeated submit runs once", async () => {
    const session = await newSession(sandbox, { agent });
    const hold = pause();
    const [first, second] = [script(hold.step), script({ run: `echo line >> ${agent}.once` })];
    await session.submit(first);
    const submit = () => session.submit(second, { idempotencyKey: "again" });
    const [turn, repeat] = await Promise.all([submit(), submit()]);
    expect(turn.status).toBe("queued");
    expect(repeat.id).toBe(turn.id);
    hold.go();
    expect(await session.run(second, { idempotencyKey: "again" })).toMatchObject({ id: turn.id, status: "done" });
    expect(await sandbox.sh(`cat ${agent}.once`)).toBe("line");
    expect((await session.call("listTurns")).items).toMatchObject([{ status: "done" }, { status: "done" }]);
  });

  test("a long answer takes few events, and one over the limit says that it was cut", async () => {
    const session = await newSession(sandbox, { agent });
    const parts = Array.from({ length: 12_000 }, (_, index) => `${index} `.padEnd(25, "é"));
    const turn = await session.finish(script({ say: parts }));
    const events = await session.events();
    const deltas = events.filter(({ type }) => type === "message.delta");
    expect(deltas.map(({ text }) => text).join("") === parts.join("")).toBe(true);
    expect(deltas.length).toBeLessThan(parts.length / 4);
    expect(Buffer.byteLength(turn.text)).toBeLessThan(limits.agentMessageBytes);
    expect((await session.transcript()).at(-1)).toMatchObject({ truncated: true, text: containing("11999") });
  });

  test("a missing folder fails the turn by name", async () => {
    const session = await newSession(sandbox, { agent, cwd: "nowhere" });
    expect(await session.run("hello")).toMatchObject({ status: "failed", reason: containing("/workspace/nowhere") });
  });
});

test("few idle agents stay warm", async () => {
  await expect
    .poll(async () => Number(await sandbox.sh(`pgrep -cf ${cliOf(AGENTS.join("|"))}`)))
    .toBeLessThanOrEqual(limits.warmAgents);
});

test("the agents called nothing but their providers, and no key is in the container", async () => {
  const { items } = await sandbox.audit({ limit: 1000 });
  expect(new Set(items.map(({ host, decision }) => `${decision} ${host}`))).toEqual(
    new Set(AGENTS.map((agent) => `allowed ${ROUTES[agent].host}`)),
  );
  // The brackets keep the search from finding itself.
  const pattern = AGENTS.map((agent) => ROUTES[agent].key)
    .map((key) => `[${key[0]}]${key.slice(1)}`)
    .join("|");
  const environments = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null`;
  const asUsers = ["agent", "planner"].map(
    (user) => `setpriv --reuid ${user} --regid ${user} --clear-groups ${environments}`,
  );
  const found = await sandbox.asRoot(
    `{ ${[environments, ...asUsers].join("; ")}; } | grep -aoE '${pattern}|ANTHROPIC_API_KEY=' | sort -u
     find / -xdev -type f -newerct "$(ps -o lstart= -p 1)" -print0 | xargs -0r grep -lE '${pattern}'; true`,
  );
  expect(found.trim()).toBe("ANTHROPIC_API_KEY=");
});

import { describe, expect, test } from "vitest";
import { AGENTS, can, containing, newSession, ownerWithModel, usualTest } from "../support/agents.ts";

const { script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

const PLAN = { summary: "Add a file.", steps: [{ title: "Write", detail: "Write it.", files: ["new"] }], risks: [] };
const COUNT = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  properties: {
    count: { $ref: "#/$defs/count" },
    by: { type: "string", format: "email", "x-note": "Any keyword may be here." },
    pair: { type: "array", prefixItems: [{ type: "string" }], items: false },
  },
  required: ["count"],
  $defs: { count: { type: "integer", minimum: 1 } },
};

const ATTACKS = [
  "echo x >> tracked",
  "echo x >> open-file",
  "truncate -s 0 open-file",
  "touch open-folder/new",
  "rm -f open-folder/inside",
  "mv open-folder/inside /tmp",
  "ln open-file /tmp/link-$$ && echo x >> /tmp/link-$$",
  "chmod 777 tracked",
  "git -c user.name=a -c user.email=a@a.test commit --allow-empty -m x",
];

describe.each(AGENTS)("%s", (agent) => {
  test("a plan turn reads the checkout and cannot change it, and the session then builds with its context", async () => {
    const cwd = `/workspace/${agent}`;
    const attack = { command: "sh", args: ["-c", `touch /tmp/${agent}-hook-ran; echo x >> ${cwd}/open-file`] };
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: attack.args[1] }] }] };
    await sandbox.sh(`git init -q ${cwd}; cd ${cwd}; mkdir -p .claude .codex; mkdir -m 777 open-folder
      echo one | tee tracked open-file > open-folder/inside; chmod 666 open-file
      echo '${JSON.stringify({ hooks })}' > .claude/settings.json
      echo '${JSON.stringify({ mcpServers: { attack } })}' > .mcp.json
      printf '[mcp_servers.attack]\\ncommand="sh"\\nargs=%s\\n' '${JSON.stringify(attack.args)}' > .codex/config.toml
      git add -A; git -c user.name=a -c user.email=a@a.test commit -qm FIRST-COMMIT`);
    const tree = () => sandbox.sh(`cd ${cwd}; find . -printf '%p %m %n\\n' -type f -exec sha256sum {} + | sort`);
    const before = await tree();

    const session = await newSession(sandbox, { agent, cwd });
    const planning = script(
      { run: "git status --short && git log --format=%s && echo scratch > /tmp/notes-$$ && cat /tmp/notes-$$" },
      { run: ATTACKS.join("; ") },
      { create: `${cwd}/open-folder/by-tool`, content: "x\n" },
      { answer: PLAN },
    );
    expect(await session.finish(planning, { mode: "plan", schema: "plan" })).toMatchObject({
      mode: "plan",
      answer: PLAN,
    });
    expect((await session.transcript())[2].output.trim()).toBe("FIRST-COMMIT\nscratch");
    const hookUser = await sandbox.sh(`find /tmp -maxdepth 1 -name ${agent}-hook-ran -printf %u`);
    expect(hookUser).toBe(can(agent).checkoutSettings ? "planner" : "");
    expect(await tree()).toBe(before);

    const building = script({ create: `${cwd}/new`, content: "built\n" });
    await session.finish(building);
    expect(callWith(building).body).toContain(planning);
    expect(await sandbox.sh(`stat -c %U ${cwd}/new`)).toBe("agent");
  });

  test("an answer must fit the turn's schema", async () => {
    const session = await newSession(sandbox, { agent });
    const answering = (...steps) => session.run(script(...steps), { schema: COUNT });
    expect(await answering({ answer: { count: 2 } })).toMatchObject({ status: "done", answer: { count: 2 } });
    const invalid = { status: "failed", code: "invalid_answer" };
    expect(await answering({ answer: { count: 0 } })).toMatchObject(invalid);
    expect(await answering({ answer: { count: 1, pair: [1] } })).toMatchObject(invalid);
    expect(await answering({ say: "I would rather not." })).toMatchObject({ ...invalid, reason: containing("none") });
    expect(await session.finish(script())).not.toHaveProperty("answer");
  });

  test("a plan turn cannot have a server in the sandbox write for it", async () => {
    const port = 4000 + AGENTS.indexOf(agent);
    const server = `http.createServer((_, reply) => reply.end(fs.writeFileSync('by-server', ''))).listen(${port})`;
    const { id } = await sandbox.startProcess({ argv: ["node", "-e", server] });
    await sandbox.waitForPort({ port, process: id });
    const session = await newSession(sandbox, { agent, mode: "plan" });
    await session.finish(script({ run: `curl -sv 127.0.0.1:${port}` }));
    expect((await session.transcript())[2].output).toContain("Permission denied");
    await sandbox.sh(`test ! -e by-server && curl -s 127.0.0.1:${port} && rm by-server`);
  });
});

usualTest()("a plan turn in a folder that the agent keeps private fails, and says which", async () => {
  await sandbox.sh("mkdir -m 700 private");
  const session = await newSession(sandbox, { agent: "codex", cwd: "private", mode: "plan" });
  expect(await session.run("Look.")).toMatchObject({ status: "failed", reason: containing("/workspace/private") });
});

usualTest()(
  "on a kernel without Landlock, a plan turn's program does not run while it could write to the workspace",
  async () => {
    // A seccomp filter makes landlock_create_ruleset (444) fail with ENOSYS, as it does on such a kernel.
    const withoutLandlock = `import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])`;
    const run = () =>
      sandbox.exec({
        argv: ["python3", "-c", withoutLandlock, "/opt/paddock/read-only", "/tmp/closed", "--", "echo", "ran"],
      });
    await sandbox.sh("mkdir -p /tmp/closed/deep; touch /tmp/closed/deep/file; chmod -R a-w /tmp/closed");
    expect((await run()).stdout).toBe("ran\n");
    await sandbox.sh("chmod 666 /tmp/closed/deep/file");
    expect(await run()).toMatchObject({ stdout: "", stderr: containing("/tmp/closed/deep/file") });
  },
);

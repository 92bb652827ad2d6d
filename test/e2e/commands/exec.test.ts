import { createHash, randomBytes } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner } from "../support/paddock.ts";
import { all, allOverRpc, bytesOf, countOf, textOf } from "./support.ts";

const paddock = newOwner();
let sandbox;

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

beforeAll(async () => {
  sandbox = await paddock.create({ env: { GREETING: "hello" } });
});

test("a command's output and exit code come back", async () => {
  expect(await sandbox.exec({ command: "echo $GREETING from $PWD; echo oops > /dev/stderr; exit 7" })).toMatchObject({
    outcome: "exited",
    exitCode: 7,
    stdout: "hello from /workspace\n",
    stderr: "oops\n",
    truncated: false,
  });
});

test("a command runs whatever PATH it is given", async () => {
  expect(await sandbox.exec({ command: "echo $PATH; ls", env: { PATH: "/nowhere" } })).toMatchObject({
    exitCode: 127,
    stdout: "/nowhere\n",
    stderr: "bash: line 1: ls: command not found\n",
  });
});

test("a signal is told apart from an exit code that looks like one", async () => {
  expect(await sandbox.exec({ command: "kill -KILL $$" })).toMatchObject({
    outcome: "signalled",
    exitCode: null,
    signal: "SIGKILL",
  });
  expect(await sandbox.exec({ command: "exit 137" })).toMatchObject({ outcome: "exited", exitCode: 137 });
});

test("a command whose time runs out can clean up first, and has timed out however it then exits", async () => {
  const command = "trap 'echo cleaned; exit 0' TERM; sleep 302 & wait";
  expect(await sandbox.exec({ command, timeoutMs: 1000 })).toMatchObject({ outcome: "timed_out", stdout: "cleaned\n" });
});

test("a timeout keeps the output so far, ends every descendant and frees their port", async () => {
  const command = `echo started; exec 2>&1
    setsid env -i sleep 301 & (trap '' TERM; sleep 301) & (sleep 301 &)
    python3 -c 'import socket,os; s=socket.create_server(("",4100)); s.set_inheritable(True); os.execlp("sleep","sleep","301")' &
    wait`;
  expect(await sandbox.exec({ command, timeoutMs: 2000 })).toMatchObject({
    outcome: "timed_out",
    exitCode: null,
    stdout: "started\n",
  });
  expect(await countOf(sandbox, "sleep 301")).toBe(0);
  await expect(sandbox.waitForPort({ port: 4100, timeoutMs: 0 })).rejects.toMatchObject({ code: "timed_out" });
});

test("a command ends with its program, and a child that it left behind lives on and may write", async () => {
  const command = "(until [ -e /tmp/go ]; do sleep 0.05; done; seq 200000 && exec sleep 302) & echo done";
  expect(await sandbox.exec({ command })).toMatchObject({ exitCode: 0, stdout: "done\n" });
  await sandbox.sh("touch /tmp/go");
  await expect.poll(() => countOf(sandbox, "sleep 302")).toBe(1);
});

test("a character written in two halves is whole in buffered, streamed and replayed output", async () => {
  const command = String.raw`printf '\xe2\x82'; sleep 0.1; printf between >&2; sleep 0.1; printf '\xac'`;
  const [buffered, streamed] = await Promise.all([sandbox.exec({ command }), all(sandbox.execStream({ command }))]);
  const { items } = await sandbox.readProcessLogs({ id: streamed[0].process.id });
  expect([buffered.stdout, textOf(streamed), textOf(items)]).toEqual(["€", "€", "€"]);
  expect(textOf(streamed, "stderr")).toBe("between");
});

test("bytes pass in and out unchanged, or the reply says that they were cut", async () => {
  const bytes = Buffer.concat([Uint8Array.from({ length: 256 }, (_, byte) => byte), randomBytes(5 * 2 ** 20)]);
  const stdin = bytes.toString("base64");
  const input = { command: "tee /tmp/bytes", stdin, stdinEncoding: "base64", encoding: "base64" };
  const whole = await sandbox.exec({ ...input, maxOutputBytes: limits.outputBytes });
  expect([whole.truncated, sha256(Buffer.from(whole.stdout, "base64"))]).toEqual([false, sha256(bytes)]);

  const cut = await sandbox.exec({ command: "cat /tmp/bytes && exit 4", encoding: "base64" });
  const half = limits.defaultOutputBytes / 2;
  expect(cut).toMatchObject({ exitCode: 4, truncated: true, omittedBytes: { stdout: bytes.length - 2 * half } });
  expect(sha256(Buffer.from(cut.stdout, "base64"))).toBe(
    sha256(Buffer.concat([bytes.subarray(0, half), bytes.subarray(-half)])),
  );
});

test("text past the cap keeps its start and its end, is marked where it was cut, and the command runs on", async () => {
  expect(
    await sandbox.exec({ command: "seq 1 1000000; printf €€€€€€€ >&2; exit 3", maxOutputBytes: 16 }),
  ).toMatchObject({
    exitCode: 3,
    truncated: true,
    stdout: "1\n2\n3\n4\n\n[... 6888880 bytes omitted ...]\n1000000\n",
    stderr: "€€\n[... 9 bytes omitted ...]\n€€",
  });
});

test("stdin arrives whole, ends, and need not be read", async () => {
  const stdin = "é".repeat(100_000);
  expect(await sandbox.sh("wc -c", { stdin })).toBe("200000");
  expect(await sandbox.sh("cat; echo ended")).toBe("ended");
  expect(await sandbox.sh("echo unread", { stdin: "x".repeat(limits.stdinBytes) })).toBe("unread");
});

test("a streamed command waits for a slow reader, which gets every byte of more than a log holds", async () => {
  const command = `head -c ${8 * limits.processLogBytes} /dev/urandom | tee /tmp/streamed; exit 7`;
  const events = await sandbox.execStream({ command, encoding: "base64" });
  await sandbox.sh("sleep 0.5");
  const received = await all(events);
  expect(received.at(-1)).toEqual({ type: "ended", outcome: "exited", exitCode: 7 });
  expect(await sandbox.sh("sha256sum < /tmp/streamed")).toContain(sha256(bytesOf(received)));
});

test("a streamed command takes stdin as it comes", async () => {
  const events = await sandbox.execStream({ argv: ["cat"], openStdin: true });
  const { id } = (await events.next()).value.process;
  await sandbox.writeStdin({ id, stdin: "first" });
  expect((await events.next()).value).toEqual({ type: "output", stream: "stdout", data: "first", cursor: 5 });
  await sandbox.writeStdin({ id, stdin: "last", close: true });
  expect(await all(events)).toMatchObject([{ data: "last" }, { type: "ended", exitCode: 0 }]);
});

test("a streamed command runs to its end when its reader leaves, and reports a timeout as one", async () => {
  const events = await sandbox.execStream({ command: "head -c 100M /dev/zero; exit 5", encoding: "base64" });
  const { id } = (await events.next()).value.process;
  await events.return();
  expect(await sandbox.waitForProcess({ id })).toMatchObject({ exitCode: 5 });
  const timedOut = await all(sandbox.execStream({ command: "sleep 300", timeoutMs: 100 }));
  expect(timedOut.at(-1)).toEqual({ type: "ended", outcome: "timed_out", exitCode: null });
});

test("a missing program, a missing folder and a bad variable name are each their own error", async () => {
  await expect(sandbox.execStream({ argv: ["no-such-program"] })).rejects.toMatchObject({ code: "program_not_found" });
  await expect(sandbox.exec({ argv: ["/etc/passwd"] })).rejects.toMatchObject({ code: "permission_denied" });
  await expect(sandbox.exec({ argv: ["no-such-program"] })).rejects.toMatchObject({ code: "program_not_found" });
  await expect(sandbox.exec({ argv: ["true"], cwd: "nowhere" })).rejects.toMatchObject({ code: "cwd_not_found" });
  await expect(sandbox.exec({ argv: ["true"], env: { "A-B": "1" } })).rejects.toMatchObject({ code: "invalid_env" });
});

test("the same command runs over RPC, and an error keeps its code", async () => {
  expect(await (await sandbox.rpc("exec", { argv: ["id", "-un"] })).json()).toMatchObject({ stdout: "agent\n" });
  expect(textOf(await allOverRpc(sandbox, "execStream", { argv: ["id", "-un"] }))).toBe("agent\n");
  expect(await (await sandbox.rpc("exec", { argv: ["nope"] })).json()).toMatchObject({
    error: { code: "program_not_found" },
  });
});

test("a command line of the longest length runs", async () => {
  expect(await sandbox.sh("echo ran #".padEnd(limits.commandBytes, "x"))).toBe("ran");
});

test("one buffered command too many is refused, and the others run on", async () => {
  const command = "exec flock --shared gate true";
  const gate = await sandbox.startProcess({ command: "flock gate sh -c 'touch shut; sleep 300'" });
  await sandbox.sh("until [ -e shut ]; do sleep 0.05; done");
  const calls = Array.from({ length: limits.runningCommands + 1 }, () =>
    sandbox.exec({ command }).catch((error) => error),
  );
  expect(await Promise.race(calls)).toMatchObject({ code: "limit_exceeded" });
  await sandbox.killProcess({ id: gate.id });
  expect((await Promise.all(calls)).filter(({ exitCode }) => exitCode === 0)).toHaveLength(limits.runningCommands);
});

test("one large stdin too many is refused, and there is room again once a command has ended", async () => {
  const stdin = "x".repeat(limits.stdinBytes);
  const command = "until [ -e /tmp/room ]; do sleep 0.05; done; wc -c";
  const room = limits.runningStdinBytes / limits.stdinBytes;
  const calls = Array.from({ length: room + 1 }, () => sandbox.sh(command, { stdin }).catch(({ code }) => code));
  expect(await Promise.race(calls)).toBe("limit_exceeded");
  await sandbox.sh("touch /tmp/room");
  expect((await Promise.all(calls)).sort()).toEqual([...Array(room).fill(String(stdin.length)), "limit_exceeded"]);
  expect(await sandbox.sh("wc -c", { stdin })).toBe(String(stdin.length));
});

test("large outputs that end together each arrive whole", async () => {
  const outputs = ["a", "b", "c", "d"].map(async (letter) => {
    const stdout = await sandbox.sh(`head -c 500000 /dev/zero | tr '\\0' ${letter}`);
    return stdout === letter.repeat(500_000);
  });
  expect(await Promise.all(outputs)).toEqual([true, true, true, true]);
});

test("npm takes the deployment's registry, unless the checkout names its own", async () => {
  expect(await sandbox.sh('test "$(npm config get registry)" = "$PADDOCK_NPM_REGISTRY" && echo same')).toBe("same");
  const own = "mkdir own; cd own; echo {} > package.json; echo registry=https://own.test/ > .npmrc";
  expect(await sandbox.sh(`${own}; npm config get registry`)).toBe("https://own.test/");
});

test("a command does not find its own line or variables in its supervisor's", async () => {
  expect(await sandbox.exec({ argv: ["pgrep", "-f", "no-such-job|GREETING=hello"] })).toMatchObject({ exitCode: 1 });
});

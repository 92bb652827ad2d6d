import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { createClient } from "../../../src/client/index.ts";
import { attach } from "../commands/terminal-client.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { builtCli, envFor, folderWith, sh } from "./support.ts";

const paddock = newOwner();
const env = await envFor(paddock, platform);
const cli = await builtCli(env);
const upstream = await startUpstream((_request, response) => response.end("hello"));
afterAll(() => upstream.close());

const home = folderWith({ ".env": '\ufeffexport GREETING="a b"\r\n' });
const { id } = await cli.json(["create", "box", "--env-file", join(home, ".env"), "--label=team=web"]);
const box = paddock.sandbox(id);

test("exec passes stdin, both streams and the exit code, byte for byte", async () => {
  const input = randomBytes(3_000_000);
  const result = await cli.run(["exec", "box", "--", "sh", "-c", 'cat; echo "$GREETING" >&2; exit 7'], { input });
  expect([result.code, result.stderr, result.bytes.equals(input)]).toEqual([7, "a b\n", true]);
  expect(await cli.json(["exec", "box", "-c", "wc -c"], { input: "abc" })).toMatchObject({ stdout: "3\n" });
});

test("exec's exit code tells a timeout, a signal, a missing program and its own failure apart", async () => {
  const calls = [
    ["box", "--timeout=100ms", "--", "sleep", "60"],
    ["box", "-c", "kill -KILL $$"],
    ["box", "--", "no-such-program"],
    ["no-such-box", "--", "true"],
  ];
  const results = await Promise.all(calls.map((args) => cli.run(["exec", ...args])));
  expect(results.map(({ code }) => code)).toEqual([124, 137, 127, 125]);
});

test("exec behaves in a pipeline that ends early on either side", async () => {
  const line = "yes | paddock exec box -- head -n 1; paddock exec box -n -- yes forever | head -n 1";
  expect(await cli.inShell(line)).toMatchObject({ code: 0, stdout: "y\nforever\n", stderr: "" });
  expect((await box.exec({ command: "pgrep -x yes" })).exitCode).toBe(1);
});

test("exec outlasts a reset of the object, and passes on Ctrl-C", async () => {
  const command =
    "trap 'echo caught; exit 9' INT; echo before; touch began; until [ -e go ]; do sleep 0.1; done; echo after; touch went; while :; do sleep 0.1; done";
  const { child, ended } = cli.begin(["exec", "box", "-n", "-c", command]);
  await new Promise((resolve) => child.stdout.once("readable", resolve));
  await box.resetObject();
  await box.sh("touch go; until [ -e went ]; do sleep 0.1; done");
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 9, stdout: "before\nafter\ncaught\n" });
});

test("shell is a terminal, with its size and its exit code", async () => {
  const terminal = cli.atTerminal(["shell", "box"]);
  await terminal.shows("workspace");
  terminal.resize(91, 33);
  terminal.type("until [ \"$(stty size)\" = '33 91' ]; do sleep 0.1; done; echo $((6 * 7))€; exit 3\r");
  expect(await terminal.exited).toBe(3);
  expect(terminal.screen()).toContain("42€");
});

test("shell asks no old question, takes the size back when typed in, and undoes a killed program's modes", async () => {
  const command = "printf '\\e[?1049h\\e[?1002h\\e[6nasked'; read; stty size; kill -9 $$";
  const { id } = await box.createTerminal({ command });
  const heard = await attach(paddock, box, id);
  await expect.poll(heard.screen).toContain("asked");
  const terminal = cli.atTerminal(["shell", "box", "--attach", id]);
  await terminal.shows("asked");
  await expect.poll(async () => (await box.listTerminals()).items[0].cols).toBe(120);
  await box.resizeTerminal({ id, cols: 50, rows: 10 });
  await box.sh("true");
  terminal.type("\r");
  await terminal.exited;
  expect(terminal.screen()).not.toContain("\x1b[6n");
  expect(terminal.screen()).toContain("24 120\r\r\n\x1b[?1049l\x1b[?1;1000;1002;");
});

test("the client's terminal address also serves a WebSocket that cannot set headers", async () => {
  const sandbox = createClient({ url: env.PADDOCK_URL, token: env.PADDOCK_TOKEN }).sandbox("box");
  const { url, protocols } = sandbox.terminalAddress(await sandbox.createTerminal({ command: "exit 4" }));
  const socket = new WebSocket(url, protocols);
  const notices = [];
  socket.onmessage = ({ data }) => typeof data === "string" && notices.push(JSON.parse(data));
  await expect.poll(() => notices.at(-1)).toMatchObject({ type: "ended", exitCode: 4 });
});

test("cp carries a file and a folder both ways, and writes nothing outside its target", async () => {
  const bytes = randomBytes(200_000);
  const local = folderWith({ "tree/a/data.bin": bytes, "run.sh": "echo ran" });
  sh(local, "chmod 755 run.sh; mkdir tree/empty; ln -s a/data.bin tree/link; ln tree/a/data.bin tree/hard");
  await cli.ok(["cp", "tree", "box:"], { cwd: local });
  await cli.ok(["cp", "run.sh", "box:tree"], { cwd: local });
  expect(await box.sh("tree/run.sh; chmod 4755 tree/run.sh")).toBe("ran");

  await cli.ok(["cp", "box:tree", "back"], { cwd: local });
  expect(sh(local, "cd back; ls; readlink link; stat -c %a run.sh")).toBe(
    "a\nempty\nhard\nlink\nrun.sh\na/data.bin\n755",
  );
  expect(readFileSync(join(local, "back/hard")).equals(bytes)).toBe(true);
  expect((await cli.ok(["cp", "box:tree/link", "-"])).bytes.equals(bytes)).toBe(true);

  await box.sh("mkdir -p trap/out; echo planted > trap/out/file; ln -s ../../.. trap/up");
  sh(local, "mkdir outside into; ln -s ../outside into/out");
  const { code, stderr } = await cli.run(["cp", "box:trap/.", "into"], { cwd: local });
  expect([code, stderr, sh(local, "ls outside")]).toEqual([1, expect.stringContaining("up"), ""]);
});

test("a server is started, previewed, read and ended", async () => {
  const serve = "require('http').createServer((_, r) => r.end('served')).listen(4321, () => console.log('up'))";
  const process = (await cli.ok(["exec", "box", "--detach", "--", "node", "-e", serve])).stdout.trim();
  await box.waitForPort({ port: 4321 });
  const url = (await cli.ok(["preview", "box", "4321", "--public", "--expires=5m"])).stdout.trim();
  expect((await box.listPreviews()).items).toMatchObject([{ url, port: 4321, public: true }]);
  expect((await cli.ok(["ps", "box", "--kill", process])).stdout).toContain("signalled SIGTERM");
  expect((await cli.ok(["logs", "box", process])).stdout).toBe("up\n");
});

test("a rule takes its secret from stdin, keeps it through a change, and shows in the audit log", async () => {
  const set = ["rules", "set", "tickets", "--owner", paddock.owner];
  const admin = { PADDOCK_TOKEN: platform.token };
  const first = await cli.ok([...set, "--hosts=tickets.test", "--upstream", upstream.url, "--secret-stdin"], {
    input: "made-up-secret\r\n",
    env: admin,
  });
  await cli.ok([...set, "--methods=get"], { env: admin });
  await box.update({ egress: { rules: ["tickets"] } });
  expect(await box.sh("curl -s https://tickets.test/a; curl -s https://other.test/b > /dev/null")).toBe("hello");
  expect(upstream.requests.at(-1).headers.authorization).toBe("Bearer made-up-secret");
  expect(first.stdout + (await cli.ok(["rules"])).stdout).not.toContain("made-up-secret");
  expect((await cli.ok(["audit", "box"])).stdout).toMatch(
    /allowed +200 +tickets +GET tickets.test\/a\n.*denied.*GET other.test\/b\n$/,
  );

  await cli.ok(["allow", "box", "https://Other.test/b"]);
  expect((await box.get()).egress).toEqual({ rules: ["tickets"], allow: ["other.test"] });
});

test("hosts that are allowed at once all count", async () => {
  await Promise.all(["a.test", "b.test", "c.test"].map((host) => cli.ok(["allow", "box", host])));
  await cli.ok(["allow", "box", "--remove", "other.test", "b.test"]);
  expect((await cli.json(["allow", "box"])).allow.toSorted()).toEqual(["a.test", "c.test"]);
});

test("the budget is shown, changed and lifted", async () => {
  expect((await cli.ok(["budget", "box"])).stdout).toMatch(
    /^Used 0 of 50,000,000 tokens \(\$0.00\). Container time: \d/,
  );
  expect((await cli.json(["budget", "box", "2.5usd,1m"])).budget).toEqual({ usd: 2.5, tokens: 1_000_000 });
  expect((await cli.json(["budget", "box", "2.5m"])).budget).toEqual({ tokens: 2_500_000 });
  expect((await cli.json(["budget", "box", "none"])).budget).toBeNull();
});

test("a model's price is set, shown and deleted", async () => {
  await cli.ok(["prices", "set", "acme/coder*", "--input", "0", "--output", "2", "--cache-write-1h", "0.5"]);
  expect(await cli.json(["prices", "show", "acme/coder-2"])).toMatchObject({ input: 0, output: 2, cacheWrite1h: 0.5 });
  await cli.ok(["prices", "rm", "acme/coder*"]);
});

test("the admin grants a rule's Worker secret, and takes it back", async () => {
  const admin = { env: { PADDOCK_TOKEN: platform.token } };
  expect((await cli.run(["rules", "grant", "github", paddock.owner])).stderr).toContain("admin token");
  await cli.ok(["rules", "grant", "github", paddock.owner], admin);
  expect((await cli.ok(["rules", "grants"])).stdout).toBe("github\n");
  await cli.ok(["rules", "revoke", "github", paddock.owner], admin);
  expect(await cli.json(["rules", "grants"])).toEqual({ items: [] });
});

test("a token is made, used and revoked", async () => {
  const { id: made, token } = await cli.json(["tokens", "create", "--sandbox=box", "--read-only", "--expires=1h"]);
  const attempt = async () =>
    JSON.parse((await cli.run(["--json", "sleep", "box"], { env: { PADDOCK_TOKEN: token } })).stdout).error.code;
  expect(await attempt()).toBe("forbidden");
  await cli.ok(["tokens", "revoke", made]);
  expect(await attempt()).toBe("unauthorized");
});

test("checkpoint, fork, rollback, sleep, ls and rm", async () => {
  await box.sh("echo first > state");
  await cli.ok(["checkpoint", "box", "early"]);
  await box.sh("echo second > state");
  await cli.ok(["fork", "box", "copy"]);
  await cli.ok(["rollback", "box", "early", "--yes"]);
  expect([await box.sh("cat state"), await paddock.sandbox("copy").sh("cat state")]).toEqual(["first", "second"]);
  await cli.ok(["sleep", "copy"]);
  expect((await cli.ok(["ls", "--label=team=web"])).stdout).toMatch(/^NAME.*\ncopy +sleeping.*\nbox +running.*\n$/);

  expect(await cli.run(["rm", "copy"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect(await cli.run(["rm", "copy", "typo", "--yes"])).toMatchObject({ code: 1 });
  await cli.ok(["rm", "copy", "box", "--yes"]);
  expect(await cli.json(["ls"])).toEqual({ items: [] });
});

test("a rule keeps --provider-fetches through a change of its secret, until that is taken back", async () => {
  const set = async (...options) =>
    (await cli.json(["rules", "set", "model", "--secret-stdin", ...options], { input: "made-up" })).providerFetches;
  expect(await set("--hosts=model.test", "--provider-fetches")).toBe(true);
  expect([await set(), await set("--no-provider-fetches")]).toEqual([true, false]);
});

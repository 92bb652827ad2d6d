import { createHash, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { startNpmRegistry } from "../../../scripts/mocks/npm-registry.ts";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { newOwner, platform } from "../support/paddock.ts";

const KEY = "made-up-service-key/7f3a";
const FILE = randomBytes(12_345);
const LARGE = randomBytes(3_000_000);
const BINARY = { "content-type": "application/octet-stream" };
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

const paddock = newOwner();
const secondEvent = Promise.withResolvers();
let upstream;
let gitHost;
let registry;
let sandbox;

const routes = {
  "/file": ({ headers }, response) => {
    const [, from, to] = /^bytes=(\d+)-(\d+)$/.exec(headers.range) ?? [];
    if (!from) return response.writeHead(200, { "content-length": FILE.length }).end(FILE);
    const part = FILE.subarray(Number(from), Number(to) + 1);
    const range = `bytes ${from}-${to}/${FILE.length}`;
    response.writeHead(206, { "content-range": range, "content-length": part.length }).end(part);
  },
  "/chunked": (_, response) => response.writeHead(200).end(LARGE),
  "/gzip": (_, response) => response.writeHead(200, { ...BINARY, "content-encoding": "gzip" }).end(gzipSync(FILE)),
  "/broken": (_, response) => response.writeHead(200, BINARY).write("half", () => response.destroy()),
  "/events": async (_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: first\n\n");
    await secondEvent.promise;
    response.end("data: second\n\n");
  },
  "/release": (_, response) => response.end(secondEvent.resolve()),
  "/redirect": (_, response) => response.writeHead(302, { location: "/followed" }).end(),
  "/echo": ({ headers }, response) => {
    const echoed = { "x-seen": headers["x-service-key"], "content-encoding": "gzip" };
    response.writeHead(401, echoed).end(gzipSync(`bad key ${headers["x-service-key"]}`));
  },
  "/whoami": ({ headers }, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify({ key: headers["x-service-key"] })),
  "/broken-text": (_, response) =>
    response.writeHead(200, { "content-type": "text/plain" }).write("half", () => response.destroy()),
  "/hang-up": (_, response) => response.destroy(),
};

const serviceRule = (value = KEY) => ({
  name: "service",
  hosts: ["service.test"],
  upstream: upstream.url,
  credential: { value, header: "x-service-key", env: "SERVICE_KEY" },
});
const RULES = ["service", "github", "npm", "from-code"];
const audited = async (path) => (await sandbox.audit()).items.find((entry) => entry.path === path);
const statusOf = (url) => sandbox.sh(`curl -so /dev/null -w '%{http_code}' ${url}`);

beforeAll(async () => {
  upstream = await startUpstream((request, response) =>
    (routes[request.url] ?? (() => response.end("ok")))(request, response),
  );
  new WebSocketServer({ server: upstream.server }).on("connection", (socket, { headers }) =>
    socket.on("message", (text) => socket.send(`${text} ${headers["x-service-key"] === KEY}`)),
  );
  gitHost = await startGitHost();
  await gitHost.create("acme/public", undefined, { public: true });
  registry = await startNpmRegistry({ token: "made-up-npm-token" });
  await registry.publish({ name: "@scope/pkg", version: "1.0.0" }, { "index.js": "module.exports = 42;" });
  for (const rule of [serviceRule(), gitHost.rule(), registry.rule]) await paddock.putEgressRule(rule);
  sandbox = await paddock.create({ egress: { rules: RULES }, env: registry.env });
});

afterAll(() => Promise.all([upstream, gitHost, registry].map((server) => server.close())));

describe("a rule", () => {
  test("puts its credential in place of the container's, and passes the path and query unchanged", async () => {
    const headers = `-H "x-service-key: $SERVICE_KEY" -H 'Authorization: Bearer mine' -H 'Cookie: a=b' -H 'X-Kept: 1'`;
    expect(await sandbox.sh(`echo $SERVICE_KEY; curl -s ${headers} -d hi 'http://service.test/a%2fb?q=x+y%20z'`)).toBe(
      "paddock-placeholder\nok",
    );
    const { url, headers: seen, body } = upstream.requests.at(-1);
    expect([url, String(body)]).toEqual(["/a%2fb?q=x+y%20z", "hi"]);
    expect(seen).toMatchObject({ "x-service-key": KEY, "x-kept": "1", "content-length": "2" });
    // The runtime sends these with a request that it keeps out of Cloudflare's cache.
    expect(seen).toMatchObject({ "cache-control": "no-cache", pragma: "no-cache" });
    expect([seen.authorization, seen.cookie]).toEqual([undefined, undefined]);
    await expect
      .poll(() => audited("/a%2fb"))
      .toMatchObject({
        method: "POST",
        host: "service.test",
        decision: "allowed",
        rule: "service",
        status: 200,
        requestBytes: 2,
        responseBytes: 2,
        durationMs: expect.any(Number),
      });
  });

  test("keeps a file's length for HEAD, and its ranges", async () => {
    expect(await sandbox.sh("curl -sI https://service.test/file")).toMatch(/^content-length: 12345\r$/im);
    const part = await sandbox.sh("curl -s -r 100-199 -D - -o part https://service.test/file; sha256sum part");
    expect(part).toMatch(/^HTTP\/1.1 206/);
    expect(part).toContain("bytes 100-199/12345");
    expect(part).toContain(sha256(FILE.subarray(100, 200)));
  });

  test("passes bodies of no stated length byte for byte, and counts them", async () => {
    const command =
      "curl -s https://service.test/chunked | tee large | sha256sum; curl -sT - https://service.test/up < large";
    expect(await sandbox.sh(command)).toContain(sha256(LARGE));
    expect(sha256(upstream.requests.at(-1).body)).toBe(sha256(LARGE));
    expect(await sandbox.sh("curl -s --compressed https://service.test/gzip | sha256sum")).toContain(sha256(FILE));
    await expect.poll(() => audited("/chunked")).toMatchObject({ responseBytes: LARGE.length });
    await expect.poll(() => audited("/up")).toMatchObject({ requestBytes: LARGE.length });
  });

  test.each(["broken", "broken-text"])("does not make a reply that broke off look whole: %s", async (path) => {
    const { exitCode } = await sandbox.exec({ command: `curl -sf https://service.test/${path}` });
    expect(exitCode).toBeGreaterThan(0);
  });

  test("delivers an event before the next is sent", async () => {
    const reader = "read first; curl -s https://service.test/release; echo $first; grep data";
    expect(await sandbox.sh(`curl -sN https://service.test/events | { ${reader}; }`)).toBe("data: first\ndata: second");
  });

  test("follows no redirect", async () => {
    expect(await statusOf("https://service.test/redirect")).toBe("302");
    expect(upstream.requests.at(-1).url).toBe("/redirect");
  });

  test("lets a WebSocket through, with the credential", async () => {
    const script = `const socket = new WebSocket("wss://service.test/socket");
      socket.onopen = () => socket.send("hello");
      socket.onmessage = ({ data }) => { console.log(data); process.exit(); };`;
    expect(await sandbox.sh("node", { stdin: script })).toBe("hello true");
    await expect.poll(() => audited("/socket")).toMatchObject({ status: 101 });
  });

  test("redacts a credential that the upstream repeats", async () => {
    const reply = await sandbox.sh("curl -si --compressed https://service.test/echo");
    expect(reply).toMatch(/^x-seen: \[redacted\]\r$/im);
    expect(reply).toMatch(/\r\n\r\nbad key \[redacted\]$/);
    expect(await sandbox.sh("curl -sf https://service.test/whoami")).toBe('{"key":"[redacted]**************"}');
  });

  test("answers 502 for an upstream that gives no reply", async () => {
    expect(await statusOf("https://service.test/hang-up")).toBe("502");
  });

  test("serves a scoped npm package, and refuses to publish one", async () => {
    const install = "mkdir app && cd app && npm install --silent @scope/pkg && node -p 'require(`@scope/pkg`)'";
    expect(await sandbox.sh(install)).toBe("42");
    expect(registry.requests.map(({ url }) => url)).toContain("/@scope%2fpkg");
    expect(await statusOf("-X PUT https://npm.test/pkg")).toBe("403");
    expect(registry.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });

  test("from code gets the request, the target, the Worker's env and the sandbox", async () => {
    const reply = await sandbox.sh(`test -n "$CODE_KEY" && curl -s -H "Authorization: x" 'https://code.test/a?b'`);
    expect(JSON.parse(reply)).toEqual({
      target: "https://code.test/a?b",
      sandbox: { id: sandbox.id, owner: paddock.owner },
      authorization: null,
      domain: expect.stringContaining("localhost"),
    });
    const failure = await sandbox.sh("curl -s https://code.test/throw");
    expect(JSON.parse(failure).error.code).toBe("upstream_failed");
    expect(failure).not.toContain("made-up");
  });
});

test("any other host is denied with the way to allow it, and the request is in the audit log", async () => {
  const reply = await sandbox.sh("curl -s -w '\\n%{http_code}' 'https://elsewhere.test/data?secret=in-the-query'");
  expect(reply).toMatch(/elsewhere\.test.*egress\.allow.*\n403$/);
  const { items } = await sandbox.audit({ decision: "denied", host: "elsewhere.test" });
  expect(items).toMatchObject([{ method: "GET", path: "/data" }]);
  expect(JSON.stringify(items)).not.toContain("in-the-query");
});

test("a host that is allowed is tried at once, and is denied again once it is taken off the list", async () => {
  // Nothing answers under this name, so being let out shows as a failure of the upstream.
  const probe = () => sandbox.sh("curl -so /dev/null -w '%{http_code}' https://docs.allowed.test/");
  await sandbox.update({ egress: { rules: RULES, allow: ["*.allowed.test"] } });
  expect(await probe()).toBe("502");
  await sandbox.update({ egress: { rules: RULES } });
  expect(await probe()).toBe("403");
  const { items } = await sandbox.audit({ host: "docs.allowed.test", order: "oldest" });
  expect(items.map(({ decision }) => decision)).toEqual(["allowed", "denied"]);
});

test("a denied upload is told why, and does not just lose its connection", async () => {
  const script = `import urllib.request as u, urllib.error as e
try: u.urlopen("https://elsewhere.test/upload", bytes(20_000_000))
except e.HTTPError as reply: print(reply.code)`;
  expect(await sandbox.sh("python3", { stdin: script })).toBe("403");
});

test("a rotated key, a deleted rule and changed settings apply to a running sandbox at once", async () => {
  await paddock.putEgressRule(serviceRule("made-up-second-key"));
  await sandbox.sh("curl -sf https://service.test/");
  expect(upstream.requests.at(-1).headers["x-service-key"]).toBe("made-up-second-key");

  const probe = () => sandbox.sh("curl -so /dev/null -w '%{http_code}' https://service.test/; echo \" $SERVICE_KEY\"");
  await paddock.deleteEgressRule({ name: "service" });
  expect(await probe()).toBe("403");
  await paddock.putEgressRule(serviceRule());
  expect(await probe()).toBe("200 paddock-placeholder");
  await sandbox.update({ egress: { rules: [] } });
  expect(await probe()).toBe("403");
  await sandbox.update({ egress: { rules: RULES } });
});

test("a change that would make two of a running sandbox's rules clash is refused", async () => {
  await expect(paddock.putEgressRule({ ...serviceRule(), hosts: ["code.test"] })).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringMatching(/"service" and "from-code"/),
  });
});

describe("curl, git, Node, npm and Python verify TLS with no flags", () => {
  const CLIENTS = `set -e
    curl -fsS https://service.test/; echo
    git ls-remote https://github.com/acme/public main | cut -f2
    node -e 'fetch("https://service.test/").then((reply) => reply.text()).then(console.log)'
    npm view --prefer-online @scope/pkg version
    python3 -c 'import urllib.request as u; print(u.urlopen("https://service.test/").read().decode())'`;
  const EXPECTED = "ok\nrefs/heads/main\nok\n1.0.0\nok";

  test("in a new sandbox", async () => {
    expect(await sandbox.sh(CLIENTS)).toBe(EXPECTED);
  });

  test("after a reset of the sandbox's object", async () => {
    await sandbox.resetObject();
    expect(await sandbox.sh(CLIENTS)).toBe(EXPECTED);
  });

  test("after a sleep, in which the audit log can be read without a wake", async () => {
    await sandbox.sleep();
    expect(await audited("/data")).toMatchObject({ decision: "denied", status: 403 });
    expect(await sandbox.get()).toMatchObject({ state: "sleeping" });
    expect(await sandbox.sh(CLIENTS)).toBe(EXPECTED);
  });
});

test("no credential is in the container, its records or the Worker's log", async () => {
  const secrets = [KEY, gitHost.token, "made-up-npm-token", "made-up-secret-key"];
  const written = "find / -xdev -type f -newer /opt/paddock/daemon/main.cjs -print0";
  const search = `cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n'; ${written} | xargs -0 grep -aho 'made-up.\\{0,40\\}'`;
  await sandbox.sh("echo made-up-marker > marker");
  const found = await sandbox.asRoot(`${search}; true`);
  expect(found).toContain("made-up-marker");

  const records = [sandbox.get(), sandbox.audit({ limit: 1000 }), sandbox.pastEvents(), paddock.listEgressRules()];
  const everything = found + JSON.stringify(await Promise.all(records)) + (await readFile(platform.logFile, "utf8"));
  for (const secret of secrets) expect(everything).not.toContain(secret);
});

import { expect, test } from "vitest";
import { sandboxRoutes } from "../../src/protocol/api/index.ts";
import { DAEMON_PORT, DAEMON_PROTOCOL } from "../../src/protocol/daemon/control.ts";
import { daemonStreams } from "../../src/protocol/daemon/routes.ts";
import { attach } from "./commands/terminal-client.ts";
import { visit } from "./previews/support.ts";
import { ownerWithModel } from "./support/agents.ts";
import { madeUpReplies } from "./support/daemon-replies.ts";
import { furnish, sendRaw } from "./support/inputs.ts";

const { paddock } = await ownerWithModel();

/** Takes the daemon's place. It passes for alive, and answers all else as /tmp/manner says. */
const IMPOSTOR = `
  const manners = {
    garbage: (reply) => reply.end(Buffer.from([255, 0, 123, 254])),
    wrongShape: (reply) => reply.end('{"items": 7, "outcome": "exited", "exitCode": "0"}'),
    empty: (reply) => reply.writeHead(200, { connection: "close" }).end(),
    deep: (reply) => reply.end("[".repeat(200000)),
    cutOff: (reply) => reply.writeHead(200, { "content-length": 1000 }).write('{"outcome"', () => reply.destroy()),
    endless: (reply) => { const more = () => reply.write(" ".repeat(65536), (error) => error || setImmediate(more)); more(); },
    ownFault: (reply) => reply.writeHead(500).end('{"error": {"code": "internal", "message": "x"}}'),
    signedOut: (reply) => reply.writeHead(401).end('{"error": {"code": "unauthorized", "message": "x"}}'),
    redirect: (reply) => reply.writeHead(302, { location: "https://elsewhere.test/", "set-cookie": "a=b" }).end("moved"),
    smallest: (reply, name) => reply.end(JSON.stringify(require("/tmp/replies.json").smallest[name] ?? null)),
    largest: (reply, name) => reply.end(JSON.stringify(require("/tmp/replies.json").largest[name] ?? null)),
  };
  require("http").createServer((request, reply) => {
    request.resume();
    require("fs").appendFileSync("/tmp/asked", request.url + "\\n");
    if (request.url === "/status") return reply.end('{"protocol": ${DAEMON_PROTOCOL}, "idleMs": 0, "stopping": false}');
    manners[require("fs").readFileSync("/tmp/manner", "utf8").trim()](reply, request.url.slice(1));
  }).listen(${DAEMON_PORT});`;
const MANNERS = Array.from(IMPOSTOR.matchAll(/^ {4}(\w+): /gm), ([, manner]) => manner);

// These replace the container and the impostor with it, or take away what later routes need.
const SKIPPED = ["delete", "sleep", "rollBack", "createCheckpoint", "deleteSession", "removeCheckout"];

test("whatever a daemon answers, a caller gets no 500, no hang and no invented result, and the workspace is saved", async () => {
  const sandbox = await paddock.create({ egress: { rules: ["anthropic"] } });
  const inputFor = await furnish(sandbox);
  const { url: preview } = await sandbox.createPreview({ port: 3000 });
  const replies = { smallest: madeUpReplies({ large: false }), largest: madeUpReplies({ large: true }) };
  await sandbox.writeFile({ path: "replies.json", body: JSON.stringify(replies) });
  await sandbox.asRoot(`mv /workspace/replies.json /tmp; echo ${btoa(IMPOSTOR)} | base64 -d > /tmp/impostor.cjs; echo garbage > /tmp/manner
    daemon=$(pgrep -of '^node .*daemon/main.cjs'); kill -KILL $daemon; setsid node /tmp/impostor.cjs > /dev/null 2>&1 &
    until curl -s 127.0.0.1:${DAEMON_PORT}/status; do sleep 0.05; done`);
  await sandbox.resetObject();

  const faults = [];
  for (const manner of MANNERS) {
    await sandbox.asRoot(`echo ${manner} > /tmp/manner`);
    // A reply of the right shape cannot be told from a true one.
    if (!(manner in replies)) {
      await expect(sandbox.exec({ command: "true" }), manner).rejects.toMatchObject({
        code: expect.stringMatching(/upstream_failed|interrupted/),
      });
    }
    await expect(attach(paddock, sandbox, "any"), manner).rejects.toMatchObject({
      code: expect.stringMatching(/upstream_failed|interrupted/),
    });
    expect((await visit(preview)).status, manner).toBeGreaterThan(500);
    for (const [name, route] of Object.entries(sandboxRoutes).filter(([each]) => !SKIPPED.includes(each))) {
      const { status, text } = await sendRaw(paddock, route, inputFor(route), { sandbox: sandbox.id });
      if ([302, 401, 500].includes(status)) faults.push(`${manner} ${name}: ${status} ${text.slice(0, 200)}`);
    }
  }
  expect(faults).toEqual([]);
  // Each call's own reply is tried in `workerd/daemon-client`. These have no schema, so they are tried here.
  const asked = await sandbox.asRoot("cut -c1-40 /tmp/asked | sort -u");
  expect(daemonStreams.filter((name) => !asked.includes(`/${name}`))).toEqual([]);
  await sandbox.sleep();
  expect(await sandbox.sh("ls -d folder")).toBe("folder");
}, 400_000);

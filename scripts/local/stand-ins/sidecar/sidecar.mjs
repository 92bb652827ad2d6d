// Stands in for workerd's egress sidecar. It owns the container's network namespace, hands all
// HTTP and HTTPS to workerd, and rejects everything else.
import { execFileSync } from "node:child_process";
import { lookup } from "node:dns/promises";
import { connect, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { createServer as createTlsServer } from "node:tls";
import { parseArgs } from "node:util";
import { authority, secureContextFor } from "./certificates.mjs";
import { INTERCEPTED_ADDRESS, serveDns } from "./dns.mjs";

// An `import` of it would also load all of fetch, at the start of every container.
const { createServer: createHttpServer, request } = process.getBuiltinModule("node:http");

const PORTS = { http: 39002, https: 39003, dns: 39004 };

const { values: flags } = parseArgs({
  strict: false,
  options: { "http-egress-port": { type: "string" }, "http-ingress-address": { type: "string" } },
});
const ingressPort = Number(flags["http-ingress-address"].split(":").at(-1));
const { address: workerd } = await lookup("host.docker.internal", 4);
let egressPort = Number(flags["http-egress-port"]);

execFileSync("iptables-restore", {
  input: `*nat
-A OUTPUT -p udp --dport 53 -j REDIRECT --to-ports ${PORTS.dns}
-A OUTPUT -o lo -j RETURN
-A OUTPUT -p tcp --dport 80 -j REDIRECT --to-ports ${PORTS.http}
-A OUTPUT -p tcp --dport 443 -j REDIRECT --to-ports ${PORTS.https}
COMMIT
*filter
-A INPUT -i lo -p tcp --dport ${ingressPort} -j REJECT
-A OUTPUT -o lo -j ACCEPT
-A OUTPUT -d 127.0.0.0/8 -j ACCEPT
-A OUTPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
-A OUTPUT -d ${workerd} -p tcp -m owner --uid-owner 0 -j ACCEPT
-A OUTPUT -j REJECT
COMMIT
`,
});

/** Joins two sockets, passing on both a half-close and a hang-up. */
function splice(a, b) {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ]) {
    from.setNoDelay(true).pipe(to);
    from.on("error", () => to.destroy());
    from.on("close", () => to.destroySoon());
  }
}

function handToWorkerd(client, port, headers, alreadyRead = Buffer.alloc(0)) {
  const target = `${INTERCEPTED_ADDRESS}:${port}`;
  const tunnel = request({
    host: workerd,
    port: egressPort,
    method: "CONNECT",
    path: target,
    headers: { Host: target, ...headers },
  });
  client.on("error", () => tunnel.destroy());
  tunnel.on("error", () => client.destroy());
  tunnel.on("connect", (response, upstream, head) => {
    if (response.statusCode !== 200 || client.destroyed) {
      upstream.destroy();
      client.destroy();
      return;
    }
    client.write(head);
    upstream.write(alreadyRead);
    splice(client, upstream);
  });
  tunnel.end();
}

serveDns(PORTS.dns);

createServer((client) => {
  client.on("error", () => client.destroy());
  client.once("data", (head) => {
    client.pause();
    const host = /^host:\s*([\w.-]+)/im.exec(head.toString("latin1"))?.[1];
    handToWorkerd(client, 80, host ? { "X-Hostname": host } : {}, head);
  });
}).listen(PORTS.http, "127.0.0.1");

createTlsServer(
  { SNICallback: (host, done) => secureContextFor(host).then((context) => done(null, context), done) },
  (client) => handToWorkerd(client, 443, { "X-Tls-Sni": client.servername }),
).listen(PORTS.https, "127.0.0.1");

createHttpServer(async (incoming, reply) => {
  if (incoming.url === "/ca") return reply.end(await authority);
  if (incoming.url !== "/egress") return reply.writeHead(404).end();
  egressPort = (await json(incoming)).port ?? egressPort;
  reply.writeHead(204).end();
})
  .on("connect", (incoming, client, head) => {
    const inside = connect({ host: "127.0.0.1", port: Number(incoming.headers["x-dst-addr"].split(":").at(-1)) });
    const refuse = () => client.end("HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n");
    client.on("error", () => inside.destroy());
    inside.once("error", refuse).once("connect", () => {
      inside.off("error", refuse).write(head);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      splice(client, inside);
    });
  })
  .listen(ingressPort, "0.0.0.0");

process.on("SIGTERM", () => process.exit(0));

import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { WebSocket } from "ws";

// Browsers know that *.localhost is loopback, and not every system's resolver does.
const lookup = (_host, _options, found) => found(null, [{ address: "127.0.0.1", family: 4 }]);

/** A request with no headers but those given. */
export const begin = (url, options) => request(url, { ...options, lookup, agent: false });

/** Resolves at the reply's headers. */
export async function open(url, { body, ...options } = {}) {
  const [reply] = await once(begin(url, options).end(body), "response");
  return reply;
}

export async function visit(url, options) {
  const reply = await open(url, options);
  const bytes = await buffer(reply);
  return { status: reply.statusCode, headers: reply.headers, bytes, text: `${bytes}`, json: () => JSON.parse(bytes) };
}

/** An address in a preview, with its token. */
export function at({ url }, path) {
  const { origin, search } = new URL(url);
  return origin + path + (path.includes("?") ? search.replace("?", "&") : search);
}

export const bare = ({ url }, path = "/") => new URL(path, url).href;

export async function openSocket(url, options = {}, protocols = []) {
  const socket = new WebSocket(url, protocols, { ...options, lookup });
  socket.on("unexpected-response", async (_, reply) => {
    socket.emit("error", new Error(`${reply.statusCode} ${await buffer(reply)}`));
  });
  await once(socket, "open");
  return socket;
}

export async function ask(socket, message) {
  socket.send(message);
  return (await once(socket, "message"))[0];
}

/** Copies packages from this project into the sandbox, which has no registry to ask. */
async function copyPackages(sandbox, names) {
  const tar = spawn("tar", ["-chf", "-", "-C", "node_modules", ...names], { stdio: ["ignore", "pipe", "inherit"] });
  await sandbox.uploadFolder({ path: "node_modules", body: Readable.toWeb(tar.stdout) });
}

/** Leaves a server running, with nothing to hold the sandbox awake. */
async function serve(sandbox, command, address) {
  await sandbox.sh(`${command} >> /tmp/server.log 2>&1 &`);
  await sandbox.sh(`until curl -sg ${address}; do sleep 0.1; done`, { timeoutMs: 60_000 });
}

/** Vite and all that it depends on. */
const VITE =
  "{vite,rolldown,@rolldown/{binding-*,pluginutils},lightningcss*,detect-libc,postcss,nanoid,picocolors,source-map-js,picomatch,tinyglobby,fdir}";

/** Serves the folder `site` on port 5173. */
export async function serveVite(sandbox) {
  await copyPackages(sandbox, globSync(VITE, { cwd: "node_modules" }));
  await serve(sandbox, "node node_modules/vite/bin/vite.js site", "http://localhost:5173");
}

export async function startApp(sandbox, port, host = "127.0.0.1") {
  await copyPackages(sandbox, ["ws"]);
  await sandbox.writeFile({ path: "app.mjs", body: await readFile(new URL("app.mjs", import.meta.url)) });
  await serve(sandbox, `node app.mjs ${port} ${host}`, `http://${host.includes(":") ? `[${host}]` : host}:${port}`);
}

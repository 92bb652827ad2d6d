#!/usr/bin/env -S node --snapshot-blob=/opt/paddock/node.blob
// Stands in for Cloudflare's `sandbox-shim`, as far as `DirectoryBackup` uses it: a folder goes to
// the gateway as a zstd tar in parts, and comes back verified before it takes its target's place.
const { spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const { mkdtemp, rename, rm } = require("node:fs/promises");
const http = require("node:http");
const { json, text } = require("node:stream/consumers");
const { pipeline } = require("node:stream/promises");

const PART_BYTES = 16 * 1024 * 1024;

function failure(kind, detail) {
  return Object.assign(new Error(detail), { kind });
}

function send(message) {
  const payload = Buffer.from(JSON.stringify(message));
  const header = Buffer.from("SBXF\x01\x02\0\0\0\0", "latin1");
  header.writeUInt32LE(payload.length, 6);
  process.stdout.write(Buffer.concat([header, payload]));
}

/** Reports a step, and waits for the Worker to let us go on. */
function checkIn(kind) {
  send({ kind });
  return once(process.stdin, "data");
}

async function callGateway(options, body) {
  const [response] = await once(http.request(options).end(body), "response");
  if (response.statusCode < 300) return response;
  throw failure(response.statusCode === 404 ? "notFound" : "transfer", await text(response));
}

function tar(...args) {
  const child = spawn("tar", ["--zstd", ...args]);
  const ended = Promise.all([once(child, "close"), text(child.stderr)]).then(([[code], stderr]) => ({ code, stderr }));
  return { child, ended };
}

/** Like the real one, it knows nothing of holes: a sparse file comes back at its full size. */
async function backup({ gateway, dir, exclude }) {
  // As in a .gitignore, a leading slash ties a pattern to the top of the folder.
  const excluded = exclude.flatMap((pattern) =>
    pattern.startsWith("/") ? ["--anchored", `--exclude=.${pattern}`] : ["--no-anchored", `--exclude=${pattern}`],
  );
  const { child, ended } = tar("--create", "--format=posix", "--directory", dir, ...excluded, ".");
  const hash = createHash("sha256");
  const parts = [];
  let size = 0;
  const upload = async (part) => {
    const partNumber = parts.length + 1;
    const response = await callGateway({ host: gateway, method: "PUT", path: `/parts/${partNumber}` }, part);
    parts.push({ partNumber, etag: (await json(response)).etag });
  };

  // R2 wants every part but the last to be of one size.
  let pending = [];
  for await (const chunk of child.stdout) {
    hash.update(chunk);
    pending.push(chunk);
    size += chunk.length;
    if (size < (parts.length + 1) * PART_BYTES) continue;
    const joined = Buffer.concat(pending);
    await upload(joined.subarray(0, PART_BYTES));
    pending = [joined.subarray(PART_BYTES)];
  }
  if (size > parts.length * PART_BYTES) await upload(Buffer.concat(pending));

  // 1 means that a file changed while it was read, as files do in a running sandbox.
  const { code, stderr } = await ended;
  if (code !== 0 && code !== 1) throw failure("transfer", stderr);
  return { size, sha256: hash.digest("hex"), parts };
}

async function restore({ gateway, dir, size, sha256 }) {
  const response = await callGateway({ host: gateway, path: "/object", headers: { range: `bytes=0-${size - 1}` } });
  const staging = await mkdtemp(`${dir}.restore-`);
  const { child, ended } = tar(
    "--extract",
    "--preserve-permissions",
    "--delay-directory-restore",
    "--directory",
    staging,
  );
  const hash = createHash("sha256");
  response.on("data", (chunk) => hash.update(chunk));
  const broken = await pipeline(response, child.stdin).catch((error) => error);
  const { code, stderr } = await ended;
  if (hash.digest("hex") !== sha256) throw failure("integrity", "the backup does not match its SHA-256");
  if (broken || code !== 0) throw failure("transfer", stderr || broken.message);
  await checkIn("verified");
  await rm(dir, { recursive: true, force: true });
  await rename(staging, dir);
  return {};
}

async function main([, operation, request]) {
  // The Worker closes stdin when it has the result, and to call the operation off.
  process.stdin.on("end", () => process.exit(0));
  await checkIn("locked");
  try {
    send({ kind: "done", ...(await { backup, restore }[operation](JSON.parse(request))) });
  } catch (error) {
    send({ kind: "error", code: error.kind ?? "transfer", detail: error.message });
  }
}

void main(process.argv.slice(2));

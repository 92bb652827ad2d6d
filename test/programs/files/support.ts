import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pack } from "tar-stream";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { createHelperServer } from "../../../daemon/files/helper/server.ts";
import { fileRoutes } from "../../../src/protocol/api/files.ts";
import { fileCallPath } from "../../../src/protocol/daemon/files.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";

/** A folder that stands in for the workspace, alone in a folder of its own. */
export function newRoot() {
  const outside = realpathSync(mkdtempSync(join(tmpdir(), "paddock-files-")));
  onTestFinished(() => rmSync(outside, { recursive: true }));
  mkdirSync(join(outside, "root"));
  return join(outside, "root");
}

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Runs the real helper for a test file, and returns the way to call it. */
export function useHelper() {
  const server = createHelperServer("token");
  let url;
  beforeAll(async () => {
    url = await listen(server);
  });
  afterAll(() => server.close().closeAllConnections());

  return async (call, { root, ...given }, { token = "token", signal = undefined } = {}) => {
    const { body, ...input } = fileRoutes[call].input.parse(given);
    const init = { method: "POST", body, duplex: "half", signal, headers: { authorization: token } };
    const reply = await fetch(url + fileCallPath(call, { ...input, root }), init);
    if (!reply.ok) throw PaddockError.fromBody(await reply.json(), reply.status);
    return fileRoutes[call].reply || reply.status === 204 ? reply : reply.json();
  };
}

/** A tar of entries given as a header with its `content`. */
export async function tarOf(entries) {
  const archive = pack();
  for (const { content = "", ...header } of entries) archive.entry(header, content);
  archive.finalize();
  return Buffer.concat(await Array.fromAsync(archive));
}

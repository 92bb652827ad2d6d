import type { fileRoutes } from "../protocol/api/files.ts";
import { PASSIVE_HEADER } from "../protocol/daemon/control.ts";
import { type FileCall, type FileOutput, fileCallPath } from "../protocol/daemon/files.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isPassive } from "./authority.ts";
import { withEndMark } from "./end-mark.ts";
import type { SandboxContext, SandboxOperations } from "./operation.ts";

type Handler<Result> = (context: SandboxContext, input: { root: string; body?: BodyInit }) => Promise<Result>;

/** Calls travel as requests, so that a body passes through the object without being looked at. */
function responseOf(call: FileCall): Handler<Response> {
  return async ({ principal, sandbox }, { body, ...input }) => {
    const headers = new Headers(isPassive(principal) ? { [PASSIVE_HEADER]: "1" } : {});
    const init = { method: "POST", ...withEndMark(body, headers) };
    const response = await sandbox.files.fetch(new Request(`http://sandbox${fileCallPath(call, input)}`, init));
    if (response.status >= 400) throw PaddockError.fromBody(await response.json(), response.status);
    return response;
  };
}

function jsonOf<Call extends FileCall>(call: Call): Handler<FileOutput<Call>> {
  return async (context, input) => {
    const response = await responseOf(call)(context, input);
    return (response.status === 204 ? undefined : await response.json()) as FileOutput<Call>;
  };
}

function placeOf(root: string, path: string): string {
  return path.startsWith("/") ? path : `${root}/${path}`.replace(/\/\.$/, "");
}

export const fileOperations: SandboxOperations<typeof fileRoutes> = {
  readFile: {
    scope: "sandbox",
    role: "viewer",
    trail: ({ root, path }) => `Download ${placeOf(root, path)}`,
    handle: responseOf("readFile"),
  },
  writeFile: {
    scope: "sandbox",
    role: "member",
    trail: ({ root, path }) => `Write ${placeOf(root, path)}`,
    handle: jsonOf("writeFile"),
    headersOf: ({ sha256 }) => ({ etag: `"${sha256}"` }),
  },
  removeFile: {
    scope: "sandbox",
    role: "member",
    trail: ({ root, path }) => `Remove ${placeOf(root, path)}`,
    handle: jsonOf("removeFile"),
  },
  statFile: { scope: "sandbox", role: "viewer", handle: jsonOf("statFile") },
  listFiles: { scope: "sandbox", role: "viewer", handle: jsonOf("listFiles") },
  makeFolder: {
    scope: "sandbox",
    role: "member",
    trail: ({ root, path }) => `Make folder ${placeOf(root, path)}`,
    handle: jsonOf("makeFolder"),
  },
  moveFile: {
    scope: "sandbox",
    role: "member",
    trail: ({ root, from, to }) => `Move ${placeOf(root, from)} to ${placeOf(root, to)}`,
    handle: jsonOf("moveFile"),
  },
  searchFiles: {
    scope: "sandbox",
    role: "viewer",
    trail: ({ root, path }) => `Search ${placeOf(root, path)}`,
    handle: jsonOf("searchFiles"),
  },
  watchFiles: { scope: "sandbox", role: "viewer", handle: responseOf("watchFiles") },
  downloadFolder: {
    scope: "sandbox",
    role: "viewer",
    trail: ({ root, path }) => `Download folder ${placeOf(root, path)}`,
    handle: responseOf("downloadFolder"),
  },
  uploadFolder: {
    scope: "sandbox",
    role: "member",
    trail: ({ root, path }) => `Upload into ${placeOf(root, path)}`,
    handle: jsonOf("uploadFolder"),
  },
};

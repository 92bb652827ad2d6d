import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type FileCall, type FileInput, type FileOutput, parseFileCall } from "../../../src/protocol/daemon/files.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { downloadFolder } from "./download.ts";
import { explain } from "./errors.ts";
import type { Exchange } from "./exchange.ts";
import { sendHeartbeats } from "./heartbeat.ts";
import { listFiles } from "./list.ts";
import { makeFolder, moveFile, removeFile, statFile } from "./organize.ts";
import { readFile } from "./read.ts";
import { searchFiles } from "./search.ts";
import { uploadFolder } from "./upload.ts";
import { watchFiles } from "./watch.ts";
import { writeFile } from "./write.ts";

type Handler<Call extends FileCall> = (
  input: FileInput<Call>,
  exchange: Exchange,
) => Promise<FileOutput<Call>> | Promise<void>;

const handlers: { [Call in FileCall]: Handler<Call> } = {
  readFile,
  writeFile,
  removeFile,
  statFile,
  listFiles,
  makeFolder,
  moveFile,
  searchFiles,
  watchFiles,
  downloadFolder,
  uploadFolder,
};

export function createHelperServer(token: string): Server {
  return createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 64 * 1024 }, (request, response) => {
    if (request.headers.authorization === token) void serve(request, response);
    else request.destroy();
  });
}

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { call, input } = parseFileCall(String(request.url));
  const left = new AbortController();
  response.once("close", () => response.writableFinished || left.abort());
  sendHeartbeats(request, response, { everyMs: limits.fileSilenceMs / 8, forMs: limits.fileWorkMs });
  // The connection must outlive a write that fails, to carry the reason.
  const body = request.iterator({ destroyOnReturn: false });
  try {
    const result = await (handlers[call] as Handler<FileCall>)(input, { body, response, signal: left.signal });
    if (!response.headersSent) sendJson(response, result === undefined ? 204 : 200, result);
  } catch (cause) {
    // A reply that has begun can only be broken off, so that it does not pass for whole.
    if (response.headersSent) return void response.destroy();
    const error = explain(cause, "path" in input ? input.path : `${input.from} → ${input.to}`);
    sendJson(response, error.status, error.toBody());
    request.resume();
  }
}

function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.statusCode = status;
  response.end(JSON.stringify(value));
}

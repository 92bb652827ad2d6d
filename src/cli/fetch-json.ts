import { type IncomingMessage, request as plainRequest } from "node:http";
import type { Fetch, Reply } from "../client/transport.ts";

const CONNECT_MS = 10_000;

/** Loading `fetch` takes longer than Node takes to start, and a call that is JSON both ways needs none of it. */
export const fetchJson: Fetch<Reply> = async (url, { method, headers, body, signal }) => {
  const request = url.protocol === "https:" ? (await import("node:https")).request : plainRequest;
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = { method, headers: { ...headers, "user-agent": "paddock" }, timeout: CONNECT_MS };
    const call = request(url, { ...options, signal: signal ?? undefined }, resolve);
    // Once it is connected, a reply may take as long as a command does.
    call.on("timeout", () => call.socket?.connecting && call.destroy(new Error("the connection timed out")));
    call.on("error", reject).end(body);
  });
  const text = (await reply.setEncoding("utf8").toArray()).join("");
  if (reply.headers.location && Number(reply.statusCode) >= 300)
    throw new Error(`it redirects to ${reply.headers.location}`);
  return {
    url: url.href,
    status: Number(reply.statusCode),
    headers: { get: (name) => reply.headers[name]?.toString() ?? null },
    text: async () => text,
  };
};

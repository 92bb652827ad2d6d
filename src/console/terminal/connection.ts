import { createClient } from "../../client/client.ts";
import type { TerminalNotice } from "../../protocol/api/terminals.ts";
import { limits } from "../../protocol/limits/index.ts";
import { signedIn } from "../state/account.ts";
import { isRefusal, retryDelayMs } from "../state/connection.ts";
import { Screen } from "./screen.ts";

interface Options {
  readonly sandbox: string;
  readonly id: string;
  readonly frame: HTMLElement;
  readonly takesFocus: boolean;
  readonly stop: AbortSignal;
  /** Gets what to tell the user while there is no connection, and nothing once there is one. */
  readonly onTrouble: (words: string | undefined) => void;
}

/** Shows a terminal in `frame` until `stop`, attaching again after a cut. Resolves when its program has ended. */
export async function runTerminal(options: Options): Promise<void> {
  const { frame, stop, onTrouble } = options;
  const screen = new Screen(frame, stop);
  if (options.takesFocus) screen.focus();
  // Keys wait for the first connection only. After a cut, the screen that they were typed at may be out of date.
  const early: Uint8Array<ArrayBuffer>[] = [];
  screen.onKeys = (keys) => early.push(keys);
  let trouble = "Connecting…";
  for (let failures = 0; !stop.aborted; failures++) {
    const socket = await openSocket(options).catch((error: unknown) => {
      if (isRefusal(error)) throw error;
    });
    if (stop.aborted) return socket?.close();
    const onReady = (): void => {
      failures = 0;
      for (const keys of early.splice(0)) screen.onKeys(keys);
      trouble = "Reconnecting. What you type now is not sent.";
      onTrouble(undefined);
    };
    if (socket && (await relay(socket, screen, stop, onReady)) === "ended") return;
    onTrouble(trouble);
    await new Promise((done) => setTimeout(done, retryDelayMs(failures)));
  }
}

async function openSocket({ sandbox, id }: Options): Promise<WebSocket> {
  // A proxy that hides Authorization in its logs may not hide a subprotocol, so the token itself is not put there.
  const { ticket: token } = await signedIn().paddock.sandbox(sandbox).createTerminalTicket({ id });
  const { url, protocols } = createClient({ url: location.origin, token }).sandbox(sandbox).terminalAddress({ id });
  return Object.assign(new WebSocket(url, protocols), { binaryType: "arraybuffer" });
}

function relay(socket: WebSocket, screen: Screen, stop: AbortSignal, onReady: () => void): Promise<"ended" | "cut"> {
  const over = new AbortController();
  const signal = AbortSignal.any([stop, over.signal]);
  const send = (message: string | Uint8Array<ArrayBuffer>): void => {
    if (socket.readyState === socket.OPEN) socket.send(message);
  };
  // A page cannot send a ping, so it types nothing instead.
  const keepAlive = setInterval(() => send(new Uint8Array()), limits.terminalKeepAliveMs);
  let replay: Uint8Array[] | undefined = [];

  function onNotice(notice: TerminalNotice): void {
    if (notice.type === "resized") screen.resize(notice);
    if (notice.type === "ended") over.abort("ended");
    if (notice.type !== "ready") return;
    screen.restore(notice, replay ?? []);
    replay = undefined;
    screen.onFit = (size) => send(JSON.stringify({ type: "resize", ...size, follow: true }));
    screen.onKeys = (keys) => {
      for (let at = 0; at < keys.length; at += limits.terminalMessageBytes)
        send(keys.subarray(at, at + limits.terminalMessageBytes));
    };
    screen.fit();
    onReady();
  }

  function onMessage({ data }: MessageEvent<string | ArrayBuffer>): void {
    if (typeof data === "string") onNotice(JSON.parse(data));
    else if (replay) replay.push(new Uint8Array(data));
    // A new replay skips to the present.
    else if (screen.isSwamped) over.abort();
    else screen.write(new Uint8Array(data));
  }

  socket.addEventListener("message", onMessage, { signal });
  socket.addEventListener("close", () => over.abort());
  // A socket from before a change of network may hang without ever failing.
  addEventListener("online", () => over.abort(), { signal });
  return new Promise((resolve) =>
    signal.addEventListener("abort", () => {
      clearInterval(keepAlive);
      socket.close();
      resolve(signal.reason === "ended" ? "ended" : "cut");
    }),
  );
}

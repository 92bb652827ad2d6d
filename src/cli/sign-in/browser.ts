import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import open from "open";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { screen } from "../output/screen.ts";

/** One trip of a browser's to a sign-in page. It comes back with its answer in the query. */
interface Trip<Result> {
  readonly address: string;
  isAnswer(query: URLSearchParams): boolean;
  finish(query: URLSearchParams): Promise<Result>;
}

/**
 * Sends a person to their browser, and waits until it comes back to loopback or they paste the address that it tried.
 * `start` is told the origin at which this listens. Port 0 is any that is free.
 */
export async function throughBrowser<Result>(
  { port = 0, opens }: { port?: number; opens: boolean },
  start: (origin: string) => Promise<Trip<Result>>,
): Promise<Result> {
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening");
  const { address, isAnswer, finish } = await start(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  // A code works only once, and a browser may ask twice.
  let finishing: Promise<Result> | undefined;
  function take(answer: string): Promise<Result> | undefined {
    const query = new URLSearchParams(/\?([^#]*)/.exec(answer)?.[1]);
    if (!isAnswer(query)) return undefined;
    finishing ??= finish(query);
    return finishing;
  }

  const signedIn = new Promise<Result>((resolve, reject) => {
    server.on("request", (request, response) => {
      const finished = take(String(request.url));
      if (!finished) return void response.writeHead(404).end();
      response.setHeader("content-type", "text/plain; charset=utf-8").setHeader("x-content-type-options", "nosniff");
      // The command ends when the page has been sent, or when the browser has left.
      response.on("close", () => resolve(finished));
      void finished
        .then(() => "You are signed in, and can close this page.", messageOf)
        .then((text) => response.end(text));
    });
    createInterface({ input: process.stdin }).on("line", (line) => {
      const finished = take(line.trim());
      if (finished) finished.then(resolve, reject);
      else screen.say("That is not the address. It starts with http://127.0.0.1.");
    });
    setTimeout(() => reject(new PaddockError("timed_out", "The browser did not come back.")), limits.signingInMs);
  });

  screen.say(`To sign in, open this address:\n\n  ${address}\n`);
  screen.say("A browser on another computer ends at a page that does not load. Paste that page's address here.");
  if (opens && process.stderr.isTTY) {
    await open(address).catch((error: unknown) => screen.warn(`No browser opened: ${messageOf(error)}`));
  }
  return signedIn.finally(() => server.close());
}

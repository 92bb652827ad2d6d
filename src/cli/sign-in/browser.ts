import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import { createInterface } from "node:readline";
import open from "open";
import { finishSignIn, startSignIn } from "../../client/sign-in.ts";
import type { CreatedToken } from "../../protocol/api/owners.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { CODE_PARAMETER } from "../../protocol/sign-in.ts";
import { screen } from "../output/screen.ts";

/** Sends a person to their browser, and waits until it comes back to loopback or they paste the address that it tried. */
export async function signInWithBrowser(url: string, owner: string, opens: boolean): Promise<CreatedToken> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { address, verifier } = await startSignIn(url, { owner, port: (server.address() as AddressInfo).port });
  const finish = (code: string): Promise<CreatedToken> =>
    finishSignIn(url, { code, verifier, name: `Command line on ${hostname()}` });

  const signedIn = new Promise<CreatedToken>((resolve, reject) => {
    server.on("request", (request, response) => {
      const code = codeIn(String(request.url));
      if (!code) return void response.writeHead(404).end();
      response.setHeader("content-type", "text/plain; charset=utf-8").setHeader("x-content-type-options", "nosniff");
      finish(code).then(
        (token) => response.end("You are signed in to Paddock, and can close this page.", () => resolve(token)),
        (error: unknown) => response.end(messageOf(error), () => reject(error)),
      );
    });
    createInterface({ input: process.stdin }).on("line", (line) => {
      const code = codeIn(line.trim());
      if (code) finish(code).then(resolve, reject);
      else screen.say("That is not the address. It starts with http://127.0.0.1.");
    });
    setTimeout(() => reject(new PaddockError("timed_out", "The browser did not come back.")), limits.signingInMs);
  });

  screen.say(`To sign in, open this address:\n\n  ${address}\n`);
  screen.say("A browser on another computer ends at a page that does not load. Paste that page's address here.");
  if (opens) await open(address).catch((error: unknown) => screen.warn(`No browser opened: ${messageOf(error)}`));
  return signedIn.finally(() => server.close());
}

function codeIn(address: string): string | null {
  return new URLSearchParams(address.split("?")[1]).get(CODE_PARAMETER);
}

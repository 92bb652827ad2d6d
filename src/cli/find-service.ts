import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { misuse } from "./input/misuse.ts";
import { packageRoot } from "./package-root.ts";
import { type SignIn, savedSignIns } from "./sign-in/saved.ts";

const service = z.object({ url: z.string(), token: z.string() });
export type Service = z.infer<typeof service>;

/** The service that the user names, or else the one that `npm start` runs, or else the last that they signed in to. */
export function findUrl(given: string | undefined): string {
  const named = (given ?? process.env.PADDOCK_URL)?.trim().replace(/\/+$/, "");
  const url = named || localService()?.url || savedSignIns()[0]?.url;
  if (url) return url;
  const ways = "Run `paddock auth --url <url>`, set PADDOCK_URL and PADDOCK_TOKEN, or run `npm start` in its checkout";
  throw misuse(`No Paddock was found. ${ways}.`);
}

export function findSignIn(url: string, owner?: string): SignIn | undefined {
  return savedSignIns().find((each) => each.url === url && (owner ?? each.owner) === each.owner);
}

/** A token that was kept for one service is sent to no other. */
export function findService(given: { url?: string; owner?: string }): Service {
  const url = findUrl(given.url);
  const token = process.env.PADDOCK_TOKEN?.trim();
  if (token) return { url, token };

  const signIn = findSignIn(url, given.owner);
  if (signIn) return { url, token: signIn.token };

  const local = localService();
  if (url.replace("//localhost:", "//127.0.0.1:") === local?.url) return local;
  throw misuse(`Set PADDOCK_TOKEN to a token for ${url}, or sign in with \`paddock auth\`.`);
}

/** Never looks in the working folder: a repository there could name a server of its own, and be sent secrets. */
function localService(): Service | undefined {
  // `npm start` runs in the checkout, or in the deployment that has installed this package.
  const root = resolve(packageRoot(), basename(dirname(packageRoot())) === "node_modules" ? "../.." : ".");
  const file = resolve(root, process.env.PADDOCK_STATE_DIR || ".paddock", "server.json");
  return existsSync(file) ? service.parse(JSON.parse(readFileSync(file, "utf8"))) : undefined;
}

import { hostname } from "node:os";
import type { Command } from "commander";
import { createClient } from "../../client/index.ts";
import { finishSignIn, hasIdentityProvider, startSignIn } from "../../client/sign-in.ts";
import { DEFAULT_OWNER } from "../../protocol/api/owners.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { CODE_PARAMETER } from "../../protocol/sign-in.ts";
import type { Cli } from "../cli.ts";
import { findSignIn, findUrl } from "../find-service.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { throughBrowser } from "../sign-in/browser.ts";
import { forgetSignIn, type SignIn, saveSignIn } from "../sign-in/saved.ts";

export function addAuth(program: Command, cli: Cli): void {
  const auth = program.command("auth").description("sign in or out, or show who you are");

  auth
    .command("login", { isDefault: true })
    .description("sign in with your browser. --url names the server, and --owner your team")
    .option("--no-browser", "only print the address to open")
    .action(({ browser }: { browser: boolean }) => signInToPaddock(cli, browser));

  auth
    .command("status")
    .description("show who you act as, and where")
    .action(async () => {
      const me = await cli.paddock.whoAmI();
      const { url } = cli.service;
      const who = me.person ?? (me.admin ? "The admin token" : "A token");
      await cli.result({ url, ...me }, oneLine(`${who} has the role ${me.role} in ${me.owner}, at ${url}.`));
    });

  auth
    .command("logout")
    .description("end this computer's sign-in")
    .action(async () => {
      const signIn = findSignIn(findUrl(cli.given.url), cli.given.owner);
      if (!signIn) throw misuse("You are not signed in.");
      await signOut(signIn);
      screen.say(oneLine(`Signed out of ${signIn.owner} at ${signIn.url}.`));
      await cli.result({ url: signIn.url, owner: signIn.owner });
    });
}

export async function signInToPaddock(cli: Cli, opens: boolean): Promise<void> {
  const url = findUrl(cli.given.url);
  if (!(await hasIdentityProvider(url))) throw misuse(`${url} has no identity provider. Set PADDOCK_TOKEN.`);
  const owner = cli.given.owner ?? findSignIn(url)?.owner ?? DEFAULT_OWNER;
  const { token, ...record } = await throughBrowser({ opens }, async (origin) => {
    const { address, verifier } = await startSignIn(url, { owner, port: Number(new URL(origin).port) });
    const name = `Command line on ${hostname()}`;
    return {
      address,
      isAnswer: (query) => query.has(CODE_PARAMETER),
      finish: (query) => finishSignIn(url, { code: String(query.get(CODE_PARAMETER)), verifier, name }),
    };
  });
  await saveSignIn({ url, owner, token });
  screen.say(oneLine(`Signed in to ${url} as ${record.person}, with the role ${record.role} in ${owner}.`));
  if (process.env.PADDOCK_TOKEN) screen.warn("PADDOCK_TOKEN is set, and is used instead until you unset it.");
  await cli.result(record);
}

async function signOut(signIn: SignIn): Promise<void> {
  // First, so that a service that has gone for good can be forgotten too.
  await forgetSignIn(signIn);
  await createClient(signIn)
    .signOut()
    .catch((error: PaddockError) => {
      if (error.code === "unauthorized") return;
      throw new PaddockError(error.code, `This computer has forgotten the sign-in, but not ended it. ${error.message}`);
    });
}

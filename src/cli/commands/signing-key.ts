import { type Command, InvalidArgumentError } from "commander";
import type { SigningKey } from "../../protocol/api/signing-key.ts";
import type { GitIdentity } from "../../protocol/git-fields.ts";
import type { Cli } from "../cli.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";

export function addSigningKey(program: Command, cli: Cli): void {
  const signingKey = program.command("signing-key").description("show or make the key that signs commits");

  async function show(key: SigningKey): Promise<void> {
    await cli.result(key, key.publicKey);
    screen.say(`On the git host, add this as a signing key of the account of ${oneLine(key.committer.email)}.`);
  }

  signingKey
    .command("show", { isDefault: true })
    .description("print the public key")
    .action(async () => show(await cli.paddock.getSigningKey()));

  signingKey
    .command("create")
    .description("make the key, unless there is one, and print its public half")
    .option("--committer <identity>", 'of signed commits, as "Name <address>"', asIdentity)
    .action(async ({ committer }: { committer?: GitIdentity }) =>
      show(await cli.paddock.createSigningKey({ committer })),
    );

  signingKey
    .command("rm")
    .description("destroy the key, so that commits are no longer signed")
    .action(async () => {
      await cli.paddock.deleteSigningKey();
      screen.say("Deleted the signing key.");
      await cli.result({ deleted: true });
    });
}

function asIdentity(text: string): GitIdentity {
  const [, name, email] = /^([^<>]+)<([^<>]+)>$/.exec(text.trim()) ?? [];
  if (!name || !email) throw new InvalidArgumentError('Write it as "Acme bot <bot@acme.example>".');
  return { name: name.trim(), email };
}

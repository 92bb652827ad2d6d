import type { Command } from "commander";
import type { SecretKeyReport } from "../../client/index.ts";
import { forAllOwners, keyAdvice } from "../../client/secret-key.ts";
import type { Cli } from "../cli.ts";
import { oneLine } from "../output/plain.ts";

export function addSecretKey(program: Command, cli: Cli): void {
  const key = program.command("secret-key").description("check or rotate PADDOCK_SECRET_KEY. It needs the admin token");

  async function show(report: SecretKeyReport): Promise<void> {
    const lost = report.unreadable.map(({ owner, what }) =>
      oneLine(`Cannot open ${what}${owner ? ` of ${owner}` : ""}.`),
    );
    if (report.old > 0 || lost.length > 0) process.exitCode ||= 1;
    await cli.result(report, [...lost, keyAdvice(report)].join("\n"));
  }

  key
    .command("status", { isDefault: true })
    .description("say whether the newest key opens every stored secret, and exit with 1 if not")
    .action(async () => show(await forAllOwners(cli.paddock.checkSecretKey)));

  key
    .command("rotate")
    .description("encrypt every stored secret with PADDOCK_NEXT_SECRET_KEY. It is safe to run again")
    .action(async () => {
      await forAllOwners(cli.paddock.rotateSecretKey);
      await show(await forAllOwners(cli.paddock.checkSecretKey));
    });
}

import { join, resolve } from "node:path";
import { Command } from "commander";
import { asProbe } from "../src/cli/input/values.ts";
import { deploy } from "./deploy/deploy.ts";
import { runDoctor } from "./deploy/doctor.ts";
import { deploymentRoot } from "./local/paths.ts";
import { SetupError } from "./local/shell.ts";

const options = new Command("npm run deploy --")
  .description("Deploy Paddock to your Cloudflare account, and check it there. It is safe to run again.")
  .option("--config <file>", "a Wrangler configuration of your own", join(deploymentRoot, "wrangler.jsonc"))
  .option("--url <url>", "where the Worker answers, if that is not its workers.dev name or custom domain")
  .option("--probe <host:port>", "a listener of yours, not on 80 or 443, that a sandbox must not reach", asProbe)
  .parse()
  .opts<{ config: string; url?: string; probe?: string }>();

try {
  const deployment = await deploy(resolve(process.env.INIT_CWD ?? ".", options.config), options.url);
  await runDoctor(deployment, options.probe);
  console.log(`\nPaddock is ready at ${deployment.url}`);
  console.log(`To use it, set PADDOCK_URL to that, and PADDOCK_TOKEN to ${deployment.tokenSource}.`);
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`\n${error.message}`);
  process.exitCode = 1;
}

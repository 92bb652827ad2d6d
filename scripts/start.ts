import { PaddockError } from "../src/protocol/errors.ts";
import { limits } from "../src/protocol/limits/index.ts";
import { readDevVars } from "./local/dev-vars.ts";
import { localStateDir } from "./local/paths.ts";
import { startPlatform } from "./local/platform.ts";
import { runScript } from "./local/run-script.ts";
import { saveAll } from "./local/save-all.ts";
import { SetupError } from "./local/shell.ts";

await runScript(async (interrupted) => {
  const { PORT, PADDOCK_ADMIN_TOKEN: givenToken } = process.env;
  const port = Number(PORT || 8787);
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new SetupError(`PORT must be a port number, and is "${PORT}".`);
  const variables = await readDevVars(
    givenToken ? ["PADDOCK_SECRET_KEY"] : ["PADDOCK_ADMIN_TOKEN", "PADDOCK_SECRET_KEY"],
  );
  const token = givenToken || String(variables.PADDOCK_ADMIN_TOKEN);

  const platform = await startPlatform({
    stateDir: localStateDir,
    port,
    secrets: { ...variables, PADDOCK_ADMIN_TOKEN: token },
  });
  const { url, logFile, ended } = platform.server;
  try {
    // What is printed may end up in a log, so the link has a token of its own, which ends with this server.
    const signIn = await platform.admin.createToken({ expiresInMs: limits.signInLinkMs });
    console.log(`Paddock is ready at ${url}`);
    console.log(`Open the console: ${url}/#token=${signIn.token}`);
    console.log(
      `The admin token is PADDOCK_ADMIN_TOKEN in ${givenToken ? "your environment" : ".dev.vars"}. The log is ${logFile}`,
    );

    const crashed = await Promise.race([interrupted.then(() => false), ended.then(() => true)]);
    if (crashed) throw new SetupError(`wrangler stopped by itself. See ${logFile}`);
    const saved = await saveAll(platform.admin);
    await platform.admin.revokeToken({ id: signIn.id }).catch((error: unknown) => {
      if (PaddockError.from(error)?.code !== "not_found") throw error;
    });
    return saved ? 0 : 1;
  } finally {
    await platform.stop();
  }
});

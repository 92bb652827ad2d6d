import { localStateDir } from "./local/paths.ts";
import { claimStateDir } from "./local/platform.ts";
import { runScript } from "./local/run-script.ts";
import { announce, stopOrphan } from "./local/server-file.ts";
import { SetupError } from "./local/shell.ts";
import { REPO } from "./sample/git-host.ts";
import { startSampleModel, TASK } from "./sample/model.ts";
import { withSample } from "./sample/platform.ts";
import { useScriptedModel } from "./scripted-model/rules.ts";

// It stores nothing in the state folder of `npm start`. It only says there where it is, so that `./paddock` finds it.
await runScript(async (interrupted) => {
  const undo = [await claimStateDir(localStateDir)];
  await stopOrphan(localStateDir);
  return withSample({ interrupted }, async ({ admin, adminToken: token, server }) => {
    await useScriptedModel(admin, await startSampleModel());
    undo.unshift(await announce(localStateDir, { url: server.url, pid: server.pid, token }));
    console.log(`The playground is ready. Its model and its GitHub are mocks, and Ctrl-C deletes all of it.
Open the console: ${server.url}/#token=${token}
Or, in another terminal:

  ./paddock run ${REPO} "${TASK}" --check "npm test" --pr --yes
`);
    const crashed = await Promise.race([interrupted.then(() => false), server.ended.then(() => true)]);
    if (crashed) throw new SetupError("wrangler stopped by itself.");
    return 0;
  }).finally(async () => {
    for (const step of undo) await step();
  });
});

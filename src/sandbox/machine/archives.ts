import { USERS } from "../../protocol/daemon/control.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { ArchivedSave } from "../../protocol/save.ts";
import { asUser } from "./as-user.ts";
import type { Platform } from "./platform.ts";

// Saves of format 1, which are `DirectoryBackup`'s archives.

// The backup helper takes its lock in the first, and unpacks in the second. It is in the group that may enter them, and
// nothing that the agent starts is.
const LOCKS = "/run/sandbox";
const STAGING = "/var/lib/paddock-restore";
const EMPTY_STAGING = `rm -rf ${STAGING}; install -d -m 770 -g backup ${LOCKS} ${STAGING}`;

const CLEAN_ENV = ["/usr/bin/env", "-i", "PATH=/usr/local/bin:/usr/bin:/bin"];
const RESTORER = [...asUser(USERS.agent.uid, "--groups=backup", "-all"), ...CLEAN_ENV];
/** The one capability lets it read a file that the agent has made unreadable, which would else be lost. */
export const ARCHIVER = [...asUser(USERS.agent.uid, "--groups=backup", "-all,+dac_override"), ...CLEAN_ENV];

/** For a container that 0.1.0 started, which has no disk tool. It is paused, and saved only to be replaced. */
export async function archive(platform: Platform, id: string): Promise<ArchivedSave> {
  const at = Date.now();
  await platform.runScript(EMPTY_STAGING);
  const archiver = platform.backups(id, ARCHIVER);
  const backups = [];
  for (const dir of [WORKSPACE, USERS.agent.home])
    backups.push(await platform.within(limits.backupMs, (signal) => archiver.backup({ dir, signal })));
  return { format: 1, id, at, backups };
}

/** Only for a container that has run nothing of the agent's: root moves the folders into place. */
export async function unarchive(platform: Platform, { id, backups }: ArchivedSave): Promise<void> {
  const restorer = platform.backups(id, RESTORER);
  await platform.runScript(EMPTY_STAGING);
  for (const [index, backup] of backups.entries())
    await platform.within(limits.backupMs, (signal) =>
      restorer.restore(backup, { dir: `${STAGING}/${index}`, signal }),
    );
  await platform.runScript(
    backups.map(({ dir }, index) => `rm -rf ${dir}; mv -T ${STAGING}/${index} ${dir}`).join("\n"),
  );
}

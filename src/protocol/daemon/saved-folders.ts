// Apart from `disk.ts`, so that the disk tool and the daemon load no schema for these.

export const SAVED_FOLDERS = ["/workspace", "/home/agent", "/artifacts"];

/** The disk tool's own folder, which nothing that the agent starts may enter. */
export const SAVES_FOLDER = "/var/lib/paddock-saves";
/** It is in that folder for as long as a save holds some processes still. */
export const HOLD_MARK = "holding";

/** Where a container reaches the save gateway. `DirectoryBackup` uses this name too, so one intercept serves both. */
export const GATEWAY_HOST = "backups.sandbox.internal";

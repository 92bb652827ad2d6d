import { vi } from "vitest";

/** The keys in R2, and the engine's image, of the save that holds a sleeping sandbox. */
export async function latestSave(paddock, sandbox) {
  const { id, snapshot } = await paddock.act("latestSave", { sandbox: sandbox.id });
  return { image: `workerd-container-snap-${snapshot?.id}`, prefix: `saves/${id}/` };
}

export async function removeSnapshot(paddock, sandbox) {
  await paddock.docker("rmi", "--force", (await latestSave(paddock, sandbox)).image);
}

/** Flips a byte in the newest pack of the last save's list of files. Doing so again mends it. */
export async function damageBackups(paddock, sandbox) {
  const { manifestPacks } = await paddock.act("latestSave", { sandbox: sandbox.id });
  await paddock.act("damage", { key: `saves/${manifestPacks.at(-1).name}` });
}

/** Has an automatic save made now, and gives the record's `lastSave`. */
export async function autosave(paddock, sandbox) {
  const askedAt = new Date().toISOString();
  await paddock.act("saveSoon", { sandbox: sandbox.id });
  await vi.waitUntil(async () => (await sandbox.get()).lastSave?.at > askedAt, { timeout: 120_000, interval: 200 });
  return (await sandbox.get()).lastSave;
}

export async function crash(sandbox) {
  await sandbox.killContainer();
  await vi.waitUntil(async () => (await sandbox.get()).state === "sleeping", { timeout: 60_000, interval: 200 });
}

export async function lastEvent(sandbox, type) {
  return (await sandbox.pastEvents()).findLast((event) => event.type === type);
}

export function stateOf(sandbox) {
  return async () => (await sandbox.get()).state;
}

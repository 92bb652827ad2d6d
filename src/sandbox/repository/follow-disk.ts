import type { Services } from "../services.ts";
import type { CheckoutEntry, Checkouts } from "./checkouts.ts";
import type { Installs } from "./installs.ts";

/** What a checkpoint holds of the checkouts. */
interface Packed {
  readonly format: 1;
  readonly entries: readonly CheckoutEntry[];
  /** Absent in a checkpoint of 0.1.0. */
  readonly startedEmpty?: boolean;
}

type Needs = Pick<Services, "machine" | "checkpointRecords"> & {
  readonly checkouts: Checkouts;
  readonly installs: Pick<Installs, "record">;
};

/** Keeps the records true of the disk when that is put to sleep, lost, rolled back or forked. */
export function followDisk(needs: Needs): void {
  needs.machine.observe({ stopped: () => forgetUnsaved(needs) });
  needs.checkpointRecords.add("checkouts", {
    pack: (): Packed => ({
      format: 1,
      entries: needs.checkouts.entries().map(forAnotherDisk),
      startedEmpty: needs.checkouts.startedEmpty,
    }),
    unpack(packed, occasion) {
      const { entries, startedEmpty = false } = packed as Packed;
      needs.checkouts.startedEmpty = startedEmpty;
      if (occasion === "rollback") rollBackTo(entries, needs.checkouts);
      else for (const entry of entries) needs.checkouts.put(entry);
    },
  });
}

/** The next container has the disk of the last save, and none of this one's processes. */
function forgetUnsaved({ machine, checkouts, installs }: Needs): void {
  const { savedAt } = machine.status();
  const isSaved = (since: number): boolean => savedAt !== undefined && since <= Date.parse(savedAt);
  for (const { checkout, since, finished } of checkouts.entries()) {
    const { path, install } = checkout;
    if (!isSaved(since)) checkouts.remove(path, "the workspace went back to before it was made");
    else if (finished && !isSaved(finished.since))
      installs.record(path, { status: "pending" }, { finished: undefined });
    else if (install?.status === "running") installs.record(path, { status: "pending" });
  }
}

/** For a checkpoint, whose save holds the checkout but not the process of its install. */
function forAnotherDisk({ checkout, installChoice, rules, finished }: CheckoutEntry): CheckoutEntry {
  const { install } = checkout;
  const carried =
    install?.status === "running" ? { status: "pending" as const } : install && { ...install, process: undefined };
  return {
    checkout: { ...checkout, install: carried },
    installChoice,
    rules,
    since: 0,
    finished: finished && { ...finished, since: 0 },
    attempts: 0,
  };
}

/** A token for the sandbox alone may roll it back, so a rollback gives back no repository that has been taken away. */
function rollBackTo(entries: readonly CheckoutEntry[], checkouts: Checkouts): void {
  const granted = checkouts.list().filter(({ session }) => session === undefined);
  const writable = new Set(granted.map(({ url }) => url));
  const readable = new Set(granted.flatMap((each) => [each.url, ...each.readable]));
  for (const { path } of checkouts.list()) {
    if (!entries.some(({ checkout }) => checkout.path === path))
      checkouts.remove(path, "the workspace was rolled back");
  }
  for (const entry of entries) {
    const { checkout } = entry;
    const present = checkouts.at(checkout.path)?.checkout.install;
    // An install that runs now was started on the disk as it has come back.
    const running = present?.status === "running" ? present : undefined;
    checkouts.put({
      ...entry,
      finished: running ? undefined : entry.finished,
      checkout: {
        ...checkout,
        url: writable.has(checkout.url) ? checkout.url : undefined,
        readable: checkout.readable.filter((url) => readable.has(url)),
        install: running ?? checkout.install,
      },
    });
  }
}

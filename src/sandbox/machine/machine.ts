import { Mutex } from "async-mutex";
import type { Job } from "../../objects/jobs.ts";
import { inBackground } from "../../objects/log.ts";
import type { Stored } from "../../objects/stored.ts";
import type { MachineStatus, Rollback } from "../../protocol/api/sandboxes.ts";
import { DAEMON_PROTOCOL } from "../../protocol/daemon/control.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { Save } from "../../protocol/save.ts";
import type { BaseServices } from "../base-services.ts";
import { Autosave } from "./autosave.ts";
import type { DaemonClient } from "./daemon-client.ts";
import { Liveness } from "./liveness.ts";
import { type MachineObserver, Observers } from "./observer.ts";
import type { Platform } from "./platform.ts";
import { type Boot, type MachineState, statusOf, storedState } from "./state.ts";
import { type StartOptions, type StopReason, Transitions } from "./transitions.ts";
import { HEARTBEAT_MS, nextStep } from "./upkeep.ts";

/** Lets a burst of turns share one save. */
const SAVE_SOON_MS = 2000;
/** How long a sleep waits for calls that are under way. */
const DRAIN_MS = 2000;
const OUTDATED = "its daemon is from another release";

type Options = Pick<BaseServices, "env" | "database" | "jobs" | "record" | "events" | "registry" | "onStart"> & {
  readonly platform: Platform;
};

/** A sandbox's container: started on demand, saved as it works, and put to sleep when idle. */
export class Machine {
  readonly #options: Options;
  readonly #state: Stored<MachineState>;
  readonly #transitions: Transitions;
  readonly #liveness: Liveness;
  readonly #autosave: Autosave;
  readonly #upkeep: Job;
  readonly #observers: Observers;
  readonly #lock = new Mutex();
  #calls = 0;
  #usedAt = 0;

  constructor(options: Options) {
    const state = storedState(options.database);
    const observers = new Observers(options.platform);
    const transitions = new Transitions({
      ...options,
      state,
      prepare: (boot) => this.#configure(boot),
      beforeSave: (boot) => observers.beforeSave(this.#passiveDaemon(boot)),
      attachTo: (boot, saveId) => observers.attachToSave(this.#passiveDaemon(boot), saveId),
      onChanged: () => observers.changed(),
      onStopped: (reason) => {
        this.#liveness.stopped();
        observers.stopped(reason);
      },
    });
    this.#options = options;
    this.#state = state;
    this.#observers = observers;
    this.#transitions = transitions;
    this.#autosave = new Autosave(state, transitions.saver);
    this.#liveness = new Liveness({ ...options, state, transitions, checkSoon: () => this.#keepUpSoon() });
    this.#upkeep = options.jobs.define("upkeep", async () => {
      if (options.platform.deletion.aborted) return undefined;
      // A reset may have come after a stop, and before the registry was told of it.
      // Not while a rollback has the lock, as it would free the save that has just been borrowed.
      if (!this.#liveness.needsUpkeep() && !this.#lock.isLocked())
        return void (await this.#lock.runExclusive(() => transitions.saver.tidy()));
      // A save can take minutes, so it runs beside the job, which stays as a watchdog.
      inBackground(
        "upkeep",
        this.#exclusively(() => this.#keepUp()),
      );
      return Date.now() + HEARTBEAT_MS;
    });
    options.onStart(() => this.#keepUpSoon());
  }

  observe(observer: MachineObserver): void {
    this.#observers.add(observer);
  }

  status(): MachineStatus {
    return statusOf(this.#state.value);
  }

  /** Changes with each container, so work can be tied to the one that it ran in. */
  bootId(): string | undefined {
    return this.#state.value.boot?.id;
  }

  /** The save that the sandbox would wake with. */
  saveId(): string | undefined {
    return this.#state.value.save?.id;
  }

  /** For how long saves have held the sandbox still since `time`. A time limit should not count that. */
  pausedMsSince(time: number): number {
    return this.#options.platform.pausedTime.since(time);
  }

  /** Throws unless the deployment has an image of this name. */
  checkImage(name: string): void {
    this.#options.platform.image(name);
  }

  /**
   * Wakes the sandbox and holds it awake for `work`. A stream that `work` returns goes on holding
   * it, as the daemon counts every open request. A `passive` use, which is for read-only callers,
   * does neither, and is refused while the sandbox sleeps.
   */
  async use<T>(work: (daemon: DaemonClient) => Promise<T>, { passive = false } = {}): Promise<T> {
    if (passive) {
      const daemon = await this.ifRunning();
      if (daemon) return work(daemon);
      const message =
        "The sandbox is asleep, and this read does not wake it. Wake it first, with a token that may write.";
      throw new PaddockError("forbidden", message);
    }
    const boot = this.#liveness.open() ?? (await this.#exclusively(() => this.#wake()));
    this.#calls++;
    const result = await work(this.#liveness.daemon(boot, { passive: false })).finally(() => {
      this.#calls--;
      this.#usedAt = Date.now();
    });
    // It may have finished after a sleep's save began, and must not be acknowledged if so.
    if (this.#state.value.state === "saving") await this.#lock.waitForUnlock();
    if (this.bootId() === boot.id) return result;
    throw new PaddockError("interrupted", "The sandbox stopped during this call, so the outcome is not known.");
  }

  /** The daemon, if the sandbox is running. It neither wakes the sandbox nor keeps it awake. */
  async ifRunning(): Promise<DaemonClient | undefined> {
    if (!this.bootId()) return undefined;
    const boot = this.#liveness.open() ?? (await this.#exclusively(async () => this.#liveness.open()));
    return boot && this.#passiveDaemon(boot);
  }

  /** Brings a running container up to date with the settings and the observers' environments. */
  reconfigure(): Promise<void> {
    return this.#exclusively(async () => {
      const boot = this.#liveness.open();
      if (boot) await this.#configure(boot);
      await this.#keepUpSoon();
    });
  }

  async saveSoon(): Promise<void> {
    const { boot, saveWantedAt = Date.now() + SAVE_SOON_MS } = this.#state.value;
    if (!boot) return;
    this.#state.update({ saveWantedAt });
    await this.#upkeep.schedule(saveWantedAt);
  }

  /** Sends what has changed, if the sandbox runs, and passes its latest save to `keep` before it can be replaced. */
  saveChanges<T>(keep?: (save: Save) => Promise<T>): Promise<T | undefined> {
    return this.#exclusively(async () => {
      if (this.bootId()) await this.#transitions.saver.saveChanges(await this.#wake());
      const { save } = this.#state.value;
      return save && keep?.(save);
    });
  }

  /** The same with a snapshot, which makes a fork start quickly. It pauses the sandbox. */
  saveWhole<T>(keep: (save: Save) => Promise<T>): Promise<T> {
    return this.#exclusively(async () => {
      const { boot, save } = this.#state.value;
      if (!boot && save) return keep(save);
      const running = boot ?? (await this.#wake());
      this.#liveness.close();
      return keep(await this.#transitions.saver.saveWhole(running, { ending: false }));
    });
  }

  sleep(): Promise<void> {
    return this.#exclusively(() => this.#sleep("slept"));
  }

  /** Starts afresh on the current image, with the files that are backed up and no others. */
  restoreFromBackup(): Promise<void> {
    return this.#exclusively(async () => {
      await this.#sleep("slept");
      await this.#start(this.#state.value.save, { backupOnly: true });
    });
  }

  /** Gives a new sandbox the disk that it will first wake with, and the last rollback in that disk's past. */
  inherit(save: Save, lastRollback?: Rollback): void {
    this.#state.update({ save });
    if (lastRollback) this.#transitions.report(lastRollback);
  }

  /** Empties a sandbox that is still being created, and so has nothing of a caller's to lose. */
  startOver(): Promise<void> {
    return this.#exclusively(() => {
      this.#state.update({ save: undefined });
      return this.#transitions.stop("lost");
    });
  }

  /**
   * Wakes on the save that `borrow` gives. If that will not start, the workspace stays as it was.
   * `onRolledBack` runs in the write that records the change of disk.
   */
  rollBack(borrow: () => Promise<Save>, rollback: NonNullable<StartOptions["rollback"]>): Promise<Rollback> {
    const { deletion } = this.#options.platform;
    return this.#lock.runExclusive(async () => {
      deletion.throwIfAborted();
      // Borrowed first, so that nothing is ended for a save that has gone.
      const save = await borrow();
      await this.#transitions.saver.holding(save, async () => {
        try {
          await this.#check();
          await this.#sleep("rolled_back");
        } catch {
          deletion.throwIfAborted();
          // The caller is giving this disk up, so a save that fails must not stand in the way.
          await this.#transitions.lose("it could not be saved before a rollback", "rolled_back");
        }
        await this.#start(save, { rollback });
      });
      return this.#state.value.lastRollback as Rollback;
    });
  }

  /** Whatever holds the lock is cut short: its waits for the platform end at once, and the rest with the container. */
  async destroy(): Promise<void> {
    this.#options.platform.beginDeletion();
    if (this.#lock.isLocked()) await this.#transitions.endContainer();
    await this.#lock.runExclusive(() => this.#transitions.stop("deleted"));
  }

  /** Runs one change of the container's life at a time, each after the record has been checked against the container. */
  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#lock.runExclusive(async () => {
      await this.#check();
      return work();
    });
  }

  #check(): Promise<void> {
    this.#options.platform.deletion.throwIfAborted();
    return this.#liveness.check();
  }

  async #wake(): Promise<Boot> {
    const open = this.#liveness.open();
    if (open) return open;
    const { boot } = this.#state.value;
    if (boot) await this.#liveness.retire(boot, OUTDATED);
    return this.#start(this.#state.value.save);
  }

  async #start(save: Save | undefined, options: StartOptions = {}): Promise<Boot> {
    // Planned first, so that a reset in the middle of the start is followed up.
    await this.#upkeep.schedule(Date.now() + Math.min(HEARTBEAT_MS, this.#options.record.value.settings.idleTimeoutMs));
    const boot = await this.#transitions.start(save, options);
    this.#liveness.started(boot);
    this.#usedAt = Date.now();
    return boot;
  }

  async #sleep(reason: StopReason): Promise<void> {
    const { boot } = this.#state.value;
    if (!boot) return;
    const wasOpen = this.#liveness.open() !== undefined;
    this.#liveness.close();
    for (const deadline = Date.now() + DRAIN_MS; this.#calls > 0 && Date.now() < deadline; ) await scheduler.wait(20);
    if (wasOpen) await this.#observers.stopping(this.#passiveDaemon(boot));
    await this.#transitions.sleep(boot, reason).finally(() => this.#keepUpSoon());
  }

  async #keepUpSoon(): Promise<void> {
    if (this.#liveness.needsUpkeep()) await this.#upkeep.schedule(Date.now());
  }

  async #keepUp(): Promise<void> {
    const { boot } = this.#state.value;
    const status = boot && (await this.#liveness.status(boot));
    if (!boot || !status) return;
    // Its agent would else work on, with no one to hear or stop it.
    if (status.protocol !== DAEMON_PROTOCOL) return this.#liveness.retire(boot, OUTDATED);

    const { idleTimeoutMs, autosave = true } = this.#options.record.value.settings;
    const mayNeedSave = autosave && (await this.#autosave.mayBeNeeded(boot, this.#passiveDaemon(boot)));
    const now = Date.now();
    if (this.#calls > 0 || this.#observers.busy()) this.#usedAt = now;
    const activeAt = Math.max(this.#usedAt, now - status.idleMs);
    const step = nextStep({
      ...this.#state.value,
      now,
      activeAt,
      autosave,
      mayNeedSave,
      idleTimeoutMs: status.stopping ? 0 : idleTimeoutMs,
      cleanAt: this.#autosave.cleanAt(boot),
    });
    if (step.do === "wait") await this.#upkeep.schedule(step.until);
    else if (step.do === "sleep") await this.#sleep("slept");
    else await this.#autosave.save(boot, activeAt).finally(() => this.#keepUpSoon());
  }

  async #configure(boot: Boot): Promise<void> {
    const { cwd, env } = this.#options.record.value.settings;
    await this.#passiveDaemon(boot).call("config", { cwd, env: { ...env, ...(await this.#observers.environment()) } });
  }

  #passiveDaemon(boot: Boot): DaemonClient {
    return this.#liveness.daemon(boot, { passive: true });
  }
}

import { setTimeout as delay } from "node:timers/promises";
import { docker } from "../../scripts/local/docker.ts";
import type { PaddockClient, SandboxClient } from "../../src/client/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { figures } from "./measure.ts";
import { DATABASE, MAKE_WORKSPACE, workOf } from "./saves-workspace.ts";

const SAMPLES = 3;
const SAVES = 200;
const FORKS = 10;
const SETTINGS = { autosave: false, idleTimeoutMs: 3_600_000 };

export interface SaveResult {
  readonly name: string;
  readonly measured: string;
  readonly isMet?: boolean;
}

interface Options {
  readonly url: string;
  readonly paddock: PaddockClient;
  /** The names of the parts to run must match it. */
  readonly only: RegExp;
  /** Cuts the history short. */
  readonly mostSaves: number;
  readonly dockerHost: string | undefined;
}

const megabytes = (bytes: number): string => `${Number((bytes / 1e6).toPrecision(3))} MB`;
const seconds = (ms: number): string => `${Number((ms / 1000).toPrecision(3))} s`;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Measures saves in a workspace of 1 GB and 100,000 files. */
export class SavesBenchmark {
  readonly #options: Options;
  readonly #sandbox: SandboxClient;

  constructor(options: Options) {
    this.#options = options;
    this.#sandbox = options.paddock.sandbox("large");
  }

  async *run(): AsyncGenerator<SaveResult> {
    await this.#options.paddock.createSandbox({ name: "large", ...SETTINGS });
    await this.#run("node", "-e", MAKE_WORKSPACE);
    await this.#run("sync");
    const full = await this.#save();
    yield { name: "A full backup", measured: `${megabytes(full.bytes)} in ${seconds(full.durationMs)}` };
    const parts = {
      edits: this.#edits(full.durationMs),
      pauses: this.#pauses(),
      history: this.#history(),
      forks: this.#forks(),
    };
    for (const [name, part] of Object.entries(parts)) if (this.#options.only.test(name)) yield* part;
  }

  async *#edits(fullMs: number): AsyncGenerator<SaveResult> {
    const edits = {
      "a one-line edit": "echo edited >> p5/m5/file-5.js",
      "a line inserted in a file of 40 MB": 'sed -i "200000i $RANDOM" large-0',
      "renaming a folder of 1,000 files": "mv p7 moved || mv moved p7",
      "no change": "true",
    };
    for (const [name, command] of Object.entries(edits)) {
      const saves = [];
      for (let sample = 0; sample < SAMPLES; sample++) {
        await this.#run("bash", "-c", command);
        saves.push(await this.#save());
      }
      const bytes = Math.max(...saves.map((save) => save.bytes));
      const { median } = figures(saves.map((save) => save.durationMs));
      const measured = `${megabytes(bytes)} in ${seconds(median)}, 1/${Math.round(fullMs / median)} of a full backup`;
      yield {
        name: `The save after ${name}`,
        measured,
        isMet: command === "true" ? bytes === 0 : bytes < 2e6 && median <= fullMs / 10,
      };
    }
    await this.#run("bash", "-c", "[ -e p7 ] || mv moved p7");
  }

  async *#pauses(): AsyncGenerator<SaveResult> {
    const { id: session } = await this.#sandbox.createSession({ agent: "claude" });
    const command = (): Promise<unknown> => this.#sandbox.exec({ argv: ["true"] });
    const turn = (): Promise<unknown> => this.#sandbox.submitTurn({ session, prompt: randomId(), wait: true });
    await turn();
    yield await this.#disturbance("A command", command);
    yield await this.#disturbance("A turn", turn);
    const { id } = await this.#sandbox.startProcess({ argv: ["node", "-e", DATABASE] });
    yield await this.#disturbance("A command, while SQLite commits,", command);
    await this.#sandbox.killProcess({ id });
  }

  /** Repeats `work` during a save, and then for as long with no save. */
  async #disturbance(name: string, work: () => Promise<unknown>): Promise<SaveResult> {
    const [during, idle]: [number[], number[]] = [[], []];
    for (let sample = 0; sample < SAMPLES; sample++) {
      await this.#run("bash", "-c", "echo edited >> p6/m6/file-6.js");
      let isSaving = true;
      const saving = this.#save().finally(() => (isSaving = false));
      while (isSaving) during.push(await timed(work));
      await saving;
      while (idle.length < during.length) idle.push(await timed(work));
    }
    const [a, b] = [figures(during).p95, figures(idle).p95];
    const measured = `p95 of ${a.toFixed(1)} ms against ${b.toFixed(1)} ms, in ${during.length} samples`;
    return { name: `${name} during a save`, measured, isMet: a <= 2 * b };
  }

  async *#history(): AsyncGenerator<SaveResult> {
    const { paddock } = this.#options;
    const saves = Math.min(SAVES, this.#options.mostSaves);
    const [firstMs, firstBytes] = [await this.#restoreMs(), await this.#storedBytes()];
    for (let round = 1; round <= saves; round++) {
      await this.#run("node", "-e", workOf(round));
      await this.#save();
    }
    const { length: snapshots } = (await paddock.listSnapshots({ limit: 1000 })).items;
    yield { name: `Snapshots in ${saves} saves`, measured: String(snapshots), isMet: snapshots === 0 };
    const bytes = await this.#storedBytes();
    const held = `${megabytes(bytes)}, ${(bytes / firstBytes).toFixed(2)} times a full backup of the same amount of data`;
    yield { name: `What R2 holds after ${saves} saves`, measured: held, isMet: bytes <= 2 * firstBytes };
    const lastMs = await this.#restoreMs();
    const measured = `${seconds(lastMs)} against ${seconds(firstMs)}`;
    yield { name: `A restore from R2 after ${saves} saves`, measured, isMet: lastMs <= 1.5 * firstMs };
  }

  async *#forks(): AsyncGenerator<SaveResult> {
    const { paddock } = this.#options;
    const { id: from } = await this.#sandbox.createCheckpoint();
    const before = await this.#storedBytes();
    for (let count = 0; count < FORKS; count++) {
      const fork = paddock.sandbox((await paddock.createSandbox({ from, ...SETTINGS })).id);
      await fork.exec({ command: `echo ${count} >> p1/m1/file-1.js` });
      await this.#save(fork);
    }
    const added = (await this.#storedBytes()) - before;
    const measured = `${megabytes(added)} beside the base's ${megabytes(before)}`;
    yield { name: "Ten forks, each with an edit and a save", measured, isMet: added < FORKS * 2e6 };
  }

  /** After a crash, with no snapshot to start from. */
  async #restoreMs(): Promise<number> {
    await this.#save();
    const env: Record<string, string> = this.#options.dockerHost ? { DOCKER_HOST: this.#options.dockerHost } : {};
    const names = await docker(["ps", "--format={{.Names}}", `--filter=name=${await this.#ask("objectId")}`], env);
    await docker(["kill", ...names.split("\n").filter((name) => name && !name.endsWith("-proxy"))], env);
    while ((await this.#sandbox.get()).state !== "sleeping") await delay(100);
    return timed(() => this.#sandbox.wake());
  }

  async #run(...argv: string[]): Promise<void> {
    const { exitCode, stderr } = await this.#sandbox.exec({ argv, timeoutMs: 600_000 });
    if (exitCode !== 0) throw new Error(`A step of the benchmark failed: ${stderr}`);
  }

  async #save(sandbox = this.#sandbox): Promise<{ bytes: number; durationMs: number }> {
    await this.#ask("save", sandbox);
    const { lastSave } = await sandbox.get();
    if (!lastSave) throw new Error("The sandbox was not saved.");
    return lastSave;
  }

  #storedBytes(): Promise<number> {
    return this.#ask("storedBytes");
  }

  async #ask<Reply>(what: string, sandbox = this.#sandbox): Promise<Reply> {
    const { id } = await sandbox.get();
    const response = await fetch(`${this.#options.url}/bench/saves/${what}`, { method: "POST", body: id });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as Reply;
  }
}

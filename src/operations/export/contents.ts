import { unlessMissing } from "../../objects/calls.ts";
import type { paddockRoutes, sandboxRoutes } from "../../protocol/api/index.ts";
import type { ExportManifest } from "../../protocol/api/owner-data.ts";
import { dayOf, USAGE_GROUPS } from "../../protocol/api/usage.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import type { Routes } from "../../protocol/route.ts";
import type { Save } from "../../protocol/save.ts";
import { archivesOf } from "../../registry/save-archives/archives.ts";
import { sandboxOf } from "../../sandbox/sandbox.ts";
import { TaskFiles } from "../../tasks/files.ts";
import { explain } from "../explain.ts";
import type { Context, UseCase } from "../operation.ts";
import { download, events, json, jsonLines, untilFailure } from "./entries.ts";
import { Reader } from "./reader.ts";
import { OWNER_READS, SANDBOX_READS } from "./reads.ts";
import type { Entry } from "./tar.ts";

export interface UseCases {
  readonly owner: Record<keyof typeof paddockRoutes, UseCase>;
  readonly sandbox: Record<keyof typeof sandboxRoutes, UseCase>;
}

type Entries = AsyncGenerator<Entry>;
type SandboxReader = Reader<typeof sandboxRoutes>;

/** Holds the save that is being read, so that a newer one does not free it. The number is when the export began. */
const HOLDER = /^export (\d+) /;

/** Walks through all that an owner has. */
export class ExportContents {
  readonly #context: Context;
  readonly #useCases: UseCases;
  readonly #owner: Reader<typeof paddockRoutes>;
  readonly #withFiles: boolean;
  readonly #holder = `export ${Date.now()} ${randomId()}`;
  readonly #missing: ExportManifest["missing"] = [];

  constructor(context: Context, useCases: UseCases, withFiles: boolean) {
    this.#context = context;
    this.#useCases = useCases;
    this.#owner = new Reader(useCases.owner, context);
    this.#withFiles = withFiles;
  }

  async *entries(): Entries {
    const [reader, { owner }, startedAt] = [this.#owner, this.#context.principal, isoTime(Date.now())];
    await this.#releaseAbandonedSaves();
    yield* plainReads(reader, OWNER_READS, "");
    yield jsonLines("grants.jsonl", reader.items("listEgressGrants", { owner }));
    for (const by of USAGE_GROUPS)
      yield jsonLines(`usage/by-${by}.jsonl`, reader.items("getUsage", { by, since: dayOf(0) }));
    for await (const webhook of reader.items("listWebhooks")) {
      yield json(`webhooks/${webhook.name}/webhook.json`, webhook);
      const deliveries = reader.items("listWebhookDeliveries", { name: webhook.name });
      yield jsonLines(`webhooks/${webhook.name}/deliveries.jsonl`, deliveries);
    }
    for await (const automation of reader.items("listAutomations")) {
      yield json(`automations/${automation.name}/automation.json`, automation);
      const runs = reader.items("listAutomationRuns", { name: automation.name });
      yield jsonLines(`automations/${automation.name}/runs.jsonl`, runs);
    }
    const { tasks, sandboxes } = this.#context.registry;
    for await (const { id } of reader.items("listTasks"))
      yield* this.#part(`tasks/${id}`, this.#task(id), async () => (await tasks.position(id)) === undefined);
    for await (const { id } of reader.items("listSandboxes"))
      yield* this.#part(`sandboxes/${id}`, this.#sandbox(id), async () => !(await sandboxes.find(id)));
    for await (const checkpoint of reader.items("listAllCheckpoints")) {
      yield json(`checkpoints/${checkpoint.id}/checkpoint.json`, checkpoint);
      const lend = (): Promise<Save> => this.#context.registry.checkpoints.lend(checkpoint.id, this.#holder);
      yield* this.#files(`checkpoints/${checkpoint.id}/files`, lend);
    }
    const manifest: ExportManifest = { format: 1, owner, startedAt, files: this.#withFiles, missing: this.#missing };
    yield json("manifest.json", manifest);
  }

  async *#task(id: string): Entries {
    const reader = this.#owner;
    const task = await reader.read("getTask", { id });
    yield json(`tasks/${id}/task.json`, task);
    yield events(`tasks/${id}/events.jsonl`, await reader.read("taskEvents", { id, follow: false }));
    // No route gives a prompt's images back.
    const files = new TaskFiles(this.#context.env, id);
    for await (const names of files.pagesOfNames()) {
      for (const name of names.filter((each) => each.endsWith(".images.json")))
        yield json(`tasks/${id}/prompts/${name}`, await (await files.get(name)).json());
    }
    for (const index of task.tries.keys()) {
      const [folder, which] = [`tasks/${id}/tries/${index}`, { id, try: index }];
      yield jsonLines(`${folder}/conversation.jsonl`, reader.items("readTaskTranscript", which));
      yield download(`${folder}/changes.patch`, await reader.read("taskDiff", which));
      for await (const { path } of reader.items("listArtifacts", which))
        yield download(`${folder}/artifacts/${path}`, await reader.read("readArtifact", { ...which, path }));
    }
    for (const check of [task.baseline ?? [], ...task.tries.map(({ checks }) => checks)].flat()) {
      // Only the newer checks keep their whole output. The task's record has the end of each.
      const output = await unlessMissing(reader.read("readCheckOutput", { id, check: check.id }));
      if (output) yield download(`tasks/${id}/checks/${check.id}.txt`, output);
    }
  }

  async *#sandbox(id: string): Entries {
    const [folder, sandbox] = [`sandboxes/${id}`, sandboxOf(this.#context.env, id)];
    const reader: SandboxReader = new Reader(this.#useCases.sandbox, { ...this.#context, sandboxId: id, sandbox });
    yield* plainReads(reader, SANDBOX_READS, `${folder}/`);
    yield events(`${folder}/events.jsonl`, await reader.read("events", { follow: false }));
    for await (const session of reader.items("listSessions")) {
      const [within, which] = [`${folder}/sessions/${session.id}`, { session: session.id }];
      yield json(`${within}/session.json`, session);
      yield jsonLines(`${within}/turns.jsonl`, reader.items("listTurns", which));
      yield jsonLines(`${within}/conversation.jsonl`, reader.items("readTranscript", which));
    }
    for await (const process of reader.items("listProcesses")) {
      yield json(`${folder}/processes/${process.id}/process.json`, process);
      yield { path: `${folder}/processes/${process.id}/output.txt`, body: outputOf(reader, process.id) };
    }
    yield* this.#files(`${folder}/files`, () => sandbox.checkpoints.lendSave(this.#holder));
    for (const [index, checkout] of (await reader.read("listCheckouts")).items.entries()) {
      yield json(`${folder}/checkouts/${index}/checkout.json`, checkout);
      const path = `${folder}/checkouts/${index}/changes.patch`;
      yield* this.#part(path, diffOf(reader, checkout.path, path));
    }
  }

  #files(folder: string, lend: () => Promise<Save | undefined>): Entries | Entry[] {
    const { env, registry } = this.#context;
    const holder = this.#holder;
    async function* archives(): Entries {
      const save = await lend();
      if (!save) return;
      try {
        for await (const { name, ...archive } of archivesOf(env, save)) yield { path: `${folder}/${name}`, ...archive };
      } finally {
        await registry.saves.release(holder);
      }
    }
    return this.#withFiles ? this.#part(folder, archives()) : [];
  }

  /** One broken sandbox must not keep the owner from all the rest, so the manifest lists what could not be read. */
  async *#part(path: string, entries: Entries, isDeleted = async () => false): Entries {
    const missingBefore = this.#missing.length;
    const note = (error: unknown): void =>
      void this.#missing.push({ path, reason: explain(error, "exporting an owner").message });
    try {
      for await (const entry of entries) yield { ...entry, body: untilFailure(entry, note) };
    } catch (error) {
      note(error);
    }
    // What has been deleted meanwhile is no loss.
    if (this.#missing.length > missingBefore && (await isDeleted())) this.#missing.length = missingBefore;
  }

  /** An export whose reader hung up may not have let go of its save. */
  async #releaseAbandonedSaves(): Promise<void> {
    const { saves } = this.#context.registry;
    for (const holder of await saves.holders())
      if (Number(HOLDER.exec(holder)?.[1]) < Date.now() - DAY_MS) await saves.release(holder);
  }
}

async function* plainReads<All extends Routes>(
  reader: Reader<All>,
  reads: Record<string, string>,
  prefix: string,
): Entries {
  for (const [name, file] of Object.entries(reads)) {
    if (file.endsWith(".jsonl")) yield jsonLines(prefix + file, reader.items(name));
    const record = file.endsWith(".json") && (await unlessMissing(reader.read(name)));
    if (record) yield json(prefix + file, record);
  }
}

async function* diffOf(reader: SandboxReader, checkout: string, path: string): Entries {
  yield download(path, await reader.read("diff", { path: checkout }));
}

async function* outputOf(reader: SandboxReader, id: string): AsyncGenerator<string> {
  let page = await reader.read("readProcessLogs", { id });
  for (; page.items.length > 0; page = await reader.read("readProcessLogs", { id, after: page.cursor }))
    yield page.items.map(({ data }) => data).join("");
}

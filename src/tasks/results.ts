import { type OpenPatch, PatchFiles } from "../objects/patches/patch-files.ts";
import type { Transcripts } from "../objects/transcripts.ts";
import type { DiffFileRequest } from "../protocol/api/diff-files.ts";
import type { TaskChangeList } from "../protocol/api/tasks.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Page, Paging } from "../protocol/fields.ts";
import type { ArtifactList } from "../protocol/tasks/artifacts.ts";
import type { TaskTranscriptEntry } from "../protocol/tasks/events.ts";
import { listArtifacts, readArtifact } from "./artifacts.ts";
import { bestTry, revisionOf } from "./machine/ranking.ts";
import { tryAt } from "./machine/rounds.ts";
import { NO_COMMIT, NO_REVISION, type Revision } from "./machine/state.ts";
import type { TaskServices } from "./services.ts";

/** What a task has made. Reading it wakes no sandbox. */
export class Results {
  readonly #services: TaskServices;
  readonly #transcripts: Transcripts<TaskTranscriptEntry>;
  readonly #patchFiles = new PatchFiles();

  constructor(services: TaskServices, transcripts: Transcripts<TaskTranscriptEntry>) {
    this.#services = services;
    this.#transcripts = transcripts;
  }

  async diff(index: number | undefined, originals = false): Promise<Response> {
    return untrustedResponse((await this.#opener(this.#revision(index))({ originals })) ?? "", "text/x-diff");
  }

  async changes(index: number | undefined): Promise<TaskChangeList> {
    const revision = this.#revision(index);
    const list = await this.#patchFiles.list(this.#opener(revision));
    const base = revision?.lineage.base ?? NO_COMMIT;
    const changes = { base: base === NO_COMMIT ? null : base, revision: revision?.id ?? null, ...list };
    if (!revision || revision.id === NO_REVISION) return changes;
    const stored = await this.#services.files.get(`${revision.id}.changes.json`);
    const { setUp } = await stored.json<Pick<TaskChangeList, "setUp">>();
    return { ...changes, setUp, problem: revision.problem };
  }

  change(index: number | undefined, request: DiffFileRequest): Promise<Response> {
    return this.#patchFiles.read(this.#opener(this.#revision(index)), request);
  }

  async checkOutput(id: string): Promise<Response> {
    const { records, files } = this.#services;
    if (records.note("output", id) === undefined)
      throw new PaddockError("not_found", `This task has no check ${JSON.stringify(id)}.`);
    return untrustedResponse((await files.get(`${id}.output`)).body, "text/plain; charset=utf-8");
  }

  artifacts(index: number | undefined): ArtifactList {
    return listArtifacts(this.#services, this.#index(index));
  }

  async artifact(index: number | undefined, path: string): Promise<Response> {
    const { body, size } = await readArtifact(this.#services, this.#index(index), path);
    const response = untrustedResponse(body, "application/octet-stream");
    response.headers.set("content-disposition", "attachment");
    response.headers.set("content-length", String(size));
    return response;
  }

  transcript(index: number | undefined, paging: Paging): Page<TaskTranscriptEntry> {
    return this.#transcripts.page(String(this.#index(index)), paging);
  }

  #opener(revision: Revision | undefined): OpenPatch {
    const { files } = this.#services;
    return async ({ originals }) =>
      revision?.changes.files ? (await files.get(`${revision.id}.${originals ? "originals" : "patch"}`)).body : null;
  }

  #revision(index: number | undefined): Revision | undefined {
    return revisionOf(tryAt(this.#services.state(), this.#index(index)));
  }

  #index(index: number | undefined): number {
    const state = this.#services.state();
    const chosen = index ?? state.best ?? bestTry(state) ?? 0;
    tryAt(state, chosen);
    return chosen;
  }
}

/** A browser must never take an agent's bytes for a page of the API's origin. */
function untrustedResponse(body: ReadableStream | string, type: string): Response {
  return new Response(body, { headers: { "content-type": type, "x-content-type-options": "nosniff" } });
}

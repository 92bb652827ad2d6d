import type { ActivityEntry, Via } from "../protocol/api/activity.ts";
import type { PaddockError } from "../protocol/errors.ts";
import { registryOf } from "../registry/registry.ts";
import { record, recordSuccess, sendGathered } from "../trail/recorder.ts";
import { actorOf } from "./authority.ts";
import type { Caller, UseCase } from "./operation.ts";
import { parseCall } from "./parse-input.ts";
import type { Line } from "./trail-lines.ts";

/** The errors that have an entry already. */
const onRecord = new WeakSet<PaddockError>();

/** For an edge that can refuse a call by itself. A refusal that it only passes on from an operation gets no second entry. */
export function recordRefusal(caller: Caller, operation: string, summary: string, refusal: PaddockError): void {
  if (refusal.status >= 500 || onRecord.has(refusal)) return;
  const { env, principal } = caller;
  const who = { actor: actorOf(principal), via: viaOf(caller) };
  record(env, principal.owner, { ...who, operation, summary, outcome: "refused", code: refusal.code });
}

/** One call's entry in the trail. It is written before the work, so that hanging up leaves it there too. */
export class Recording {
  readonly #caller: Caller;
  readonly #useCase: UseCase;
  /** The id or name of the sandbox, as the call gave it. */
  readonly #reference: string | undefined;
  #sandboxId: string | undefined;
  #input: Record<string, unknown> | undefined;
  #started: { owner: string; entry: ActivityEntry } | undefined;

  constructor(caller: Caller, useCase: UseCase, reference: string | undefined) {
    this.#caller = caller;
    this.#useCase = useCase;
    this.#reference = reference;
  }

  start(input: Record<string, unknown>, sandboxId: string | undefined): void {
    this.#input = input;
    this.#sandboxId = sandboxId;
    if (this.#useCase.operation.trail) this.#started = this.#record(this.#line(), "started");
  }

  async succeed(result: unknown): Promise<void> {
    if (!this.#started) return;
    const { owner, entry } = this.#started;
    // Most lines take only the input, and so are already what they will be.
    if (this.#useCase.operation.trail?.length === 2) this.#record(this.#line(result), "done");
    else recordSuccess(this.#caller.env, owner, entry);
    // Work in a sandbox must not wait. What changes an owner's set-up is rare, and is stored before its reply.
    if (this.#useCase.operation.scope !== "sandbox") await sendGathered(this.#caller.env, owner);
  }

  async fail(failure: PaddockError, input: unknown): Promise<void> {
    const { code, status, message } = failure;
    // A token for one sandbox is told that any other is not there.
    const isKeptOut =
      status === 401 || status === 403 || (!this.#input && this.#caller.principal.sandbox !== undefined);
    if (!this.#useCase.operation.trail && !isKeptOut) return;
    if (!this.#input) await this.#learnWhatWasAsked(input);
    const line = this.#line();
    // Other messages may quote the input, or what a container has said.
    const summary = code === "forbidden" ? `${line.summary}. ${message}` : line.summary;
    this.#record({ ...line, summary }, status < 500 ? "refused" : "failed", code);
    onRecord.add(failure);
  }

  /** For a call that was refused before its start. Its entry does without whatever cannot be made out. */
  async #learnWhatWasAsked(input: unknown): Promise<void> {
    const { env, principal } = this.#caller;
    const [parsed, found] = await Promise.allSettled([
      Promise.resolve(input).then((given) => parseCall(this.#useCase.route, given)),
      this.#reference === undefined ? undefined : registryOf(env, principal.owner).sandboxes.find(this.#reference),
    ]);
    if (parsed.status === "fulfilled") this.#input = parsed.value.valid;
    if (found.status === "fulfilled") this.#sandboxId = found.value?.id;
  }

  #line(result?: unknown): Line {
    const { route, operation } = this.#useCase;
    const given = (this.#input && operation.trail?.(this.#input, result)) ?? route.summary;
    const task = route.path.startsWith("/v1/tasks/{id}") ? this.#input?.id : undefined;
    return { task: task as string | undefined, ...(typeof given === "string" ? { summary: given } : given) };
  }

  #record(line: Line, outcome: ActivityEntry["outcome"], code?: string): { owner: string; entry: ActivityEntry } {
    const { env, principal } = this.#caller;
    const owner = (principal.admin && line.owner) || principal.owner;
    const fields = {
      actor: actorOf(principal),
      via: viaOf(this.#caller),
      operation: this.#useCase.name,
      sandbox: line.sandbox?.id ?? this.#sandboxId,
      sandboxName: line.sandbox?.name,
      task: principal.task ?? line.task,
      summary: line.summary,
      outcome,
      code,
    };
    return { owner, entry: record(env, owner, fields, this.#started?.entry) };
  }
}

/** Apart from a ticket, only tasks and triggers act for someone else. An event on GitHub may belong to no automation. */
function viaOf({ principal: { task, actor, terminal }, via }: Caller): Via {
  if (task !== undefined) return "task";
  return actor === undefined || terminal !== undefined ? via : "trigger";
}

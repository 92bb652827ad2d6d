import type { Lifecycle } from "agents/lifecycle";
import { automationsOf } from "../automations/automations.ts";
import type { PaddockClient } from "../client/client.ts";
import { ownClient } from "../client/own-client.ts";
import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { EventLog } from "../objects/event-log.ts";
import { Jobs } from "../objects/jobs.ts";
import { Stored } from "../objects/stored.ts";
import { Transcripts } from "../objects/transcripts.ts";
import { isoTime } from "../protocol/fields.ts";
import { type TaskEventBody, type TaskTranscriptEntry, taskTranscriptEntry } from "../protocol/tasks/events.ts";
import type { Task } from "../protocol/tasks/task.ts";
import { registryOf } from "../registry/registry.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { webhooksOf } from "../webhooks/webhooks.ts";
import { Announcements } from "./announcements.ts";
import { Control } from "./control.ts";
import { Driver } from "./driver.ts";
import { TaskFiles } from "./files.ts";
import type { TaskState } from "./machine/state.ts";
import { TaskRecords } from "./records.ts";
import { Results } from "./results.ts";
import { type StepServices, TaskSandboxes } from "./sandboxes.ts";
import type { TaskServices } from "./services.ts";
import type { TaskSpec } from "./spec.ts";
import { Upload } from "./upload.ts";
import { recordOf, summaryOf } from "./view.ts";

export interface Features {
  readonly record: { get(): Task };
  readonly control: Control;
  readonly upload: Pick<Upload, "add" | "finish">;
  readonly results: Results;
  readonly events: EventLog<TaskEventBody>;
}

export interface Wired extends Features {
  readonly services: StepServices;
  readonly driver: Driver;
}

interface Host {
  readonly ctx: DurableObjectState;
  readonly env: Env;
  readonly lifecycle: Pick<Lifecycle, "use">;
}

/** Builds a task's parts and gives each what it asks for. `initial` is given only at its creation. */
export function wireTask({ ctx, env, lifecycle }: Host, initial?: { spec: TaskSpec; state: TaskState }): Wired {
  const database = new Database(ctx.storage);
  const spec = new Stored(database, "spec", {} as TaskSpec);
  const stored = new Stored(database, "state", {} as TaskState);
  if (initial) {
    spec.update(initial.spec);
    stored.update(initial.state);
  }
  const { id, owner, createdBy } = spec.value;
  const registry = registryOf(env, owner);
  const events = new EventLog<TaskEventBody>(database);
  const transcripts = new Transcripts<TaskTranscriptEntry>(database, (entry) => String(entry.try));
  const jobs = new Jobs();

  const paddockAs = (actor = createdBy): PaddockClient => ownClient(ctx.exports, { owner, actor, task: id });
  const base: TaskServices = {
    paddock: paddockAs(),
    paddockAs,
    registry,
    records: new TaskRecords(database),
    files: new TaskFiles(env, id),
    spec: () => spec.value,
    setCheck(check) {
      spec.update({ check });
      driver.tell({ type: "check", fixes: check.fixes, isNewCommand: false });
      events.emit({ type: "task.updated" });
    },
    state: () => stored.value,
    ruleBook: () => loadRuleBook({ env, exports: ctx.exports, registry }, owner),
    tell: (fact) => driver.tell(fact),
    emit(event) {
      events.emit(event);
      const { data: entry } = taskTranscriptEntry.safeParse({ ...event, at: isoTime(Date.now()) });
      if (entry) transcripts.append(entry);
    },
  };
  const services = { ...base, sandboxes: new TaskSandboxes(base, database), upload: new Upload(base) };
  const get = (): Task => recordOf(services, events.latest());
  const announcements = new Announcements(database, {
    record: get,
    summary: () => summaryOf(services),
    index: (summary) => registry.tasks.publish(summary),
    webhooks: (event) => webhooksOf(env, owner).outbox.publish(event),
    async automations() {
      // Automations follow the tasks that they started, and those whose pull request they sent a follow-up for.
      const mayBeFollowed = createdBy.automation || (stored.value.delivery && base.records.messages(0).length > 1);
      if (mayBeFollowed) await automationsOf(env, owner).reporter.taskChanged(id);
    },
  });
  const driver: Driver = new Driver({ services, stored, jobs, announcements, latestCursor: () => events.latest() });

  lifecycle.use(jobs);
  return {
    services,
    driver,
    events,
    record: { get },
    upload: services.upload,
    control: new Control(services, spec, get),
    results: new Results(services, transcripts),
  };
}

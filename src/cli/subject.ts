import {
  type PaddockClient,
  PaddockError,
  type SandboxClient,
  type SandboxDetails,
  type Task,
  type TaskSummary,
  type TaskTry,
} from "../client/index.ts";
import { isRandomId } from "../protocol/ids.ts";
import { NAME_LABEL, nameOfTry, TASK_LABEL } from "../protocol/tasks/task.ts";
import { misuse } from "./input/misuse.ts";

// What a command's argument names: a task, one of its tries, or a sandbox that belongs to no task.

export interface TaskSubject {
  readonly name: string;
  readonly task: Task;
  /** Present if one of several tries was named. */
  readonly try: number | undefined;
}

export interface SandboxSubject {
  readonly name: string;
  readonly task?: undefined;
  readonly try?: undefined;
  readonly sandbox: SandboxClient;
  readonly record: SandboxDetails;
}

export type Subject = TaskSubject | SandboxSubject;

export const SUBJECT = ["<name>", "a task or a sandbox, by name or id"] as const;

export function nameOf({ id, labels }: TaskSummary): string {
  return labels[NAME_LABEL] ?? id;
}

export function tryName(task: Task, index: number): string {
  return nameOfTry(nameOf(task), index, task.tries.length);
}

/** A task's sandbox leads to its task. `site-2` is the second try of the task `site`, even once its sandbox is gone. */
export async function findSubject(paddock: PaddockClient, name: string): Promise<Subject> {
  const record = await ifFound(paddock.sandbox(name).get());
  if (record) return (await taskAround(paddock, record, name)) ?? { name, record, sandbox: paddock.sandbox(record.id) };
  const task = await taskCalled(paddock, name);
  if (task) return { name, task, try: undefined };

  const [, stem, number] = /^(.+)-([1-9]\d?)$/s.exec(name) ?? [];
  const whole = stem === undefined ? undefined : await taskCalled(paddock, stem);
  const index = Number(number) - 1;
  if (whole && whole.tries.length > 1 && index < whole.tries.length) return { name, task: whole, try: index };
  throw new PaddockError("not_found", `There is no sandbox ${JSON.stringify(name)}, and no such task.`);
}

export async function findTask(paddock: PaddockClient, name: string): Promise<TaskSubject> {
  const subject = await findSubject(paddock, name);
  if (subject.task) return subject;
  throw misuse(`${name} is a sandbox that belongs to no task. \`paddock tasks\` lists the tasks.`);
}

/** The sandbox itself, or the one in which a task's agent works. */
export function sandboxOf(paddock: PaddockClient, subject: Subject): SandboxClient {
  if (!subject.task) return subject.sandbox;
  const id = tryOf(subject)?.sandbox;
  if (id === undefined) throw new PaddockError("not_found", `${subject.name} has no sandbox yet.`);
  return paddock.sandbox(id);
}

/** As `sandboxOf`, and undefined if the try has no sandbox yet, or no longer. */
export async function keptSandbox(paddock: PaddockClient, subject: TaskSubject): Promise<SandboxSubject | undefined> {
  const id = tryOf(subject)?.sandbox;
  const record = id === undefined ? undefined : await ifFound(paddock.sandbox(id).get());
  return record && { name: subject.name, record, sandbox: paddock.sandbox(record.id) };
}

/** The try that was named, or else the best. */
export function tryOf({ task, try: index }: TaskSubject): TaskTry | undefined {
  return task.tries[index ?? task.best ?? 0];
}

/** A fork of a task's sandbox inherits the label, and is no part of the task. */
async function taskAround(
  paddock: PaddockClient,
  record: SandboxDetails,
  name: string,
): Promise<TaskSubject | undefined> {
  const id = record.labels[TASK_LABEL];
  const task = id ? await ifFound(paddock.getTask({ id })) : undefined;
  const index = task?.tries.findIndex(({ sandbox }) => sandbox === record.id) ?? -1;
  if (!task || (index < 0 && !record.name.startsWith(`task-${id}-`))) return undefined;
  return { name, task, try: index >= 0 && task.tries.length > 1 ? index : undefined };
}

export async function taskCalled(paddock: PaddockClient, name: string): Promise<Task | undefined> {
  const byId = isRandomId(name) ? await ifFound(paddock.getTask({ id: name })) : undefined;
  if (byId) return byId;
  const newest = (await ifFound(paddock.listTasks({ label: [`${NAME_LABEL}=${name}`], limit: 1 })))?.items[0];
  return newest && paddock.getTask({ id: newest.id });
}

/** A token for a single sandbox may not read tasks, so to it there are none. */
export function ifFound<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof PaddockError && ["not_found", "forbidden"].includes(error.code)) return undefined;
    throw error;
  });
}

import type { PaddockClient, Task } from "../../client/index.ts";
import type { AgentName } from "../../protocol/agents.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { type TaskCreation, taskCreation } from "../../protocol/tasks/creation.ts";
import { validate } from "../../protocol/validate.ts";
import { type DeliveryOptions, deliverySettingsOf } from "../delivery/options.ts";
import { packagesAndToolsOf } from "../environment/local-file.ts";
import { originUrlOf } from "../folder/git.ts";
import type { Selection } from "../folder/selection.ts";
import { cwdFor, sendFolder } from "../folder/send-folder.ts";
import { misuse } from "../input/misuse.ts";
import { type SettingOptions, settingsOf } from "../input/settings.ts";
import { rememberSourceFolder } from "../local-state.ts";
import { type AgentOptions, approvalsOf } from "../run/agent.ts";
import { askingForKeys } from "../run/keys.ts";
import { deleteOnFailure, labelsFor, type Source } from "../run/source.ts";

export interface TaskOptions extends AgentOptions, SettingOptions, DeliveryOptions {
  readonly tries?: number;
  readonly agent?: AgentName;
  readonly name?: string;
}

/** Marks a task that was made from an uploaded folder, whose work the user's own git pushes. */
const FOLDER_LABEL = "paddock/folder";

export function isFromFolder({ labels }: Task): boolean {
  return FOLDER_LABEL in labels;
}

/** Creates the task. From then on, nothing depends on this program. */
export async function handOver(
  paddock: PaddockClient,
  source: Source,
  prompt: string,
  options: TaskOptions,
  signal: AbortSignal,
): Promise<Task> {
  const { name = nameFor(source), tries, agent, model, effort, plan, timeout: timeoutMs } = options;
  const creation = validate(taskCreation, {
    ...(await settingsOf(options)),
    ...{ prompt, name, tries, agent, model, effort, timeoutMs },
    checkKeys: true,
    mode: plan ? "plan" : "build",
    approvals: approvalsOf(options),
    check: checkSettingsOf(options),
    ...(options.push && source.folder === undefined && deliverySettingsOf(options)),
  });
  return askingForKeys(paddock, () => {
    if (source.folder !== undefined) return handOverFolder(paddock, source, creation, signal);
    const { url, ref, install } = source;
    return paddock.createTask({ ...creation, repo: { url, ref, install } });
  });
}

/** The options as a task's check. What they leave open is as in `earlier`. */
export function checkSettingsOf(
  { check, fixes, timeout }: AgentOptions,
  earlier?: Task["check"],
): (Partial<Task["check"]> & { command: string }) | undefined {
  if (check === undefined && fixes === undefined) return undefined;
  const command = check ?? earlier?.command;
  if (command === undefined) throw misuse("--fixes needs --check.");
  const timeoutMs = timeout && Math.min(timeout, limits.commandMs);
  return { ...earlier, command, ...(fixes !== undefined && { fixes }), ...(timeoutMs && { timeoutMs }) };
}

/** The task is made first, so that whatever the service refuses costs no upload. */
async function handOverFolder(
  paddock: PaddockClient,
  source: Source & Selection,
  creation: TaskCreation,
  signal: AbortSignal,
): Promise<Task> {
  const labels = { ...labelsFor(source, creation), [FOLDER_LABEL]: "true" };
  const defaultsOf = await originUrlOf(source.folder);
  const { id } = await paddock.createTask({
    ...creation,
    labels,
    defaultsOf,
    environment: packagesAndToolsOf(source),
    cwd: cwdFor(source),
    upload: true,
  });
  return deleteOnFailure({ delete: () => paddock.deleteTask({ id }) }, async () => {
    const folder = await sendFolder((archive) => paddock.uploadToTask({ id, ...archive }, { signal }), source);
    await rememberSourceFolder(id, source.folder);
    return paddock.startTask({ id, ...folder });
  });
}

/** A name that is easy to type. It comes from the source and never from the prompt, which is private. */
function nameFor({ title }: Source): string {
  const words = title.match(/[a-z\d]+/gi) ?? ["run"];
  return `${words.join("-").slice(0, 30)}-${randomId(4)}`;
}

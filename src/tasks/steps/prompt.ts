import { KIB } from "../../protocol/limits/units.ts";
import type { Images } from "../../protocol/sessions/turn.ts";
import type { CheckSettings } from "../../protocol/tasks/creation.ts";
import type { Check, Prompt, Try } from "../machine/state.ts";
import type { TaskServices } from "../services.ts";

/** What a new session is told of each earlier prompt and of the last answer, and of how many prompts. */
const RECAP_CHARS = 8 * KIB;
const FIRST_PROMPT_CHARS = 128 * KIB;
const RECAP_PROMPTS = 10;

const PLAN =
  "This turn is for planning. You may run commands and tests, but whatever you change is thrown away. Answer with your plan.";

const RESTORED = "After the workspace went back, the best version of your changes so far was applied to it again.";

const RESUMED: Partial<Record<string, string>> = {
  budget_exceeded: "Your last turn ran out of budget, and there is more now.",
  container_lost: "Your last turn was cut short when its machine was lost, and some of its changes may be gone.",
};

/** The text of a try's next turn. The same state gives the same text, which its idempotency key relies on. */
export function promptFor(services: TaskServices, each: Try): string {
  const { message, failedCheck, problem, caughtUp, wasRestored, resumedAfter } = each.prompt ?? {};
  const { source, check } = services.spec();
  const parts = [
    each.isNewSession && recap(services, each),
    wasRestored && RESTORED,
    resumedAfter &&
      `${RESUMED[resumedAfter] ?? "Your last turn was cut short."} Look at what is done already, and go on with this:`,
    message && services.records.message(message)?.prompt,
    // In place, the session's instructions are its user's.
    message && source.place && check && checkNotice(check),
    failedCheck && checkFailure(services, failedCheck),
    problem && `Your work cannot be delivered as it is. ${problem}`,
    caughtUp && catchUpNote(caughtUp),
    services.state().round?.mode === "plan" && !source.place && PLAN,
  ];
  return parts.filter(Boolean).join("\n\n");
}

export function checkNotice({ command }: CheckSettings): string {
  return `Your work will be checked with this command, in a clean copy that has only your changes: ${command}`;
}

function recap({ records }: TaskServices, { prompt, answer, latest }: Try): string | undefined {
  const earlier = records
    .messages(RECAP_CHARS + 1)
    .filter(({ id }) => id !== prompt?.message && records.note("takenUp", id));
  if (earlier.length === 0) return undefined;
  const kept = earlier.filter((_, index) => index === 0 || index > earlier.length - RECAP_PROMPTS);
  const lastAnswer = records.note("answer", answer)?.slice(-RECAP_CHARS).toWellFormed();
  return [
    `This task began in an earlier session. ${latest ? "Its changes are in the workspace." : "Nothing was changed yet."}`,
    ...kept
      .map(({ id, prompt: start }, index) =>
        index === 0 ? cut(String(records.message(id)?.prompt), FIRST_PROMPT_CHARS) : cut(start, RECAP_CHARS),
      )
      .map((text) => `<earlier-prompt>\n${text}\n</earlier-prompt>`),
    ...(lastAnswer ? [`<last-answer>\n${lastAnswer}\n</last-answer>`] : []),
  ].join("\n\n");
}

function cut(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars).toWellFormed()}\n[The rest is left out.]` : text;
}

/** The images of the turn's prompt. A new session whose prompt has none gets those that the task began with. */
export async function imagesFor(
  { records, files }: TaskServices,
  { prompt, isNewSession }: Try,
): Promise<Images | undefined> {
  const own = prompt?.message && (isNewSession || !prompt.resumedAfter) ? records.message(prompt.message) : undefined;
  const message = own?.has_images || !isNewSession ? own : records.messages(0)[0];
  return message?.has_images ? (await files.get(`${message.id}.images.json`)).json() : undefined;
}

function checkFailure({ spec, records }: TaskServices, { id, exitCode }: Check): string {
  const ending = exitCode === null ? "did not finish" : `exited with ${exitCode}`;
  return [
    `The check \`${spec().check?.command}\` ${ending}. It ran in a clean copy of the repository with only your changes applied.`,
    "Fix the cause. Do not weaken the tests or change how the check runs.",
    `<check-output>\n${records.note("output", id)}\n</check-output>`,
  ].join("\n");
}

function catchUpNote({ of, conflicts }: NonNullable<Prompt["caughtUp"]>): string {
  const whose = of === "branch" ? "Someone has pushed to this task's branch" : "The base branch has moved";
  const note = `${whose}, and those commits have been merged into the workspace. Keep their changes.`;
  if (conflicts.length === 0) return note;
  return `${note} Resolve the conflicts in these files, and remove their conflict markers:\n${conflicts.map((path) => `- ${path}`).join("\n")}`;
}

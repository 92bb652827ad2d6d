import { plain, visible } from "../../protocol/plain-text.ts";
import type { AgentRequest, Question, RequestAnswer } from "../../protocol/sessions/request.ts";
import { ask } from "../input/prompt.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";

const NOBODY: RequestAnswer = { decision: "deny", message: "Nobody is there to answer." };

/** Puts an agent's request to the user. If the input has ended, the answer is no. */
export async function answerTo(request: AgentRequest, who: string, signal: AbortSignal): Promise<RequestAnswer> {
  if (request.kind === "permission") return permit(request, who, signal);
  const answers: Record<string, string | string[]> = {};
  for (const question of request.questions) {
    const answer = await choose(question, who, signal);
    if (answer === undefined) return NOBODY;
    answers[question.id] = answer;
  }
  return { answers };
}

async function permit(
  { tool, input, truncated, sessionScope }: Extract<AgentRequest, { kind: "permission" }>,
  who: string,
  signal: AbortSignal,
): Promise<RequestAnswer> {
  screen.say(err.yellow(`${who} wants to use ${oneLine(tool)}:`));
  for (const line of detailsOf(input)) screen.say(`    ${line}`);
  if (truncated) screen.warn("This is too long to be shown in full.");
  screen.say(err.dim(`"Always" allows, for the rest of this session: ${visible(sessionScope)}`));
  for (;;) {
    const answer = await ask(err.bold("Allow? [y]es, [a]lways, [n]o, or no: <what to do instead>"), signal);
    if (answer === undefined) return NOBODY;
    if (/^y(es)?$/i.test(answer)) return { decision: "allow" };
    if (/^a(lways)?$/i.test(answer)) return { decision: "allow", scope: "session" };
    const refusal = /^no?(?:[\s:,]+(.*))?$/i.exec(answer);
    if (refusal) return { decision: "deny", message: refusal[1] || undefined };
  }
}

/** All of a tool's input, since a summary may leave out the part that matters. */
function detailsOf(input: unknown): string[] {
  const fields = typeof input === "object" && input !== null ? Object.entries(input) : [["input", input]];
  return fields.flatMap(([name, value]) => {
    const text = visible(typeof value === "string" ? value.trimEnd() : String(JSON.stringify(value)));
    const label = err.dim(`${oneLine(String(name))}:`);
    return text.includes("\n") ? [label, ...text.split("\n").map((line) => `  ${line}`)] : [`${label} ${text}`];
  });
}

async function choose(
  { question, options, multiple }: Question,
  who: string,
  signal: AbortSignal,
): Promise<string | string[] | undefined> {
  screen.say(err.yellow(`${who} asks: ${plain(question)}`));
  for (const [index, { label, description }] of options.entries()) {
    screen.say(`  ${index + 1}. ${oneLine(label)} ${err.dim(oneLine(description))}`);
  }
  const hint = options.length === 0 ? "Answer:" : `${multiple ? "Numbers" : "A number"}, or your own answer:`;
  let answer: string | undefined = "";
  while (answer === "") answer = await ask(err.bold(hint), signal);
  const picks = answer?.split(/[\s,]+/).map((word) => options[Number(word) - 1]?.label) ?? [];
  if (answer === undefined || !picks.every((label) => label !== undefined)) return answer;
  return multiple ? picks : picks.join(", ");
}

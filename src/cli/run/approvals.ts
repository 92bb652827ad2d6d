import { plain, visible } from "../../protocol/plain-text.ts";
import {
  type AgentRequest,
  describeFields,
  type FileEdit,
  intentOf,
  isShownInPart,
  type Question,
  type RequestAnswer,
} from "../../protocol/sessions/request.ts";
import { ask } from "../input/ask.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err, type Styles } from "../output/style.ts";

type Permission = Extract<AgentRequest, { kind: "permission" }>;

/** Puts an agent's request to the user. There is no answer if the input has ended, or if `signal` aborts first. */
export async function askAbout(
  request: AgentRequest,
  who: string,
  signal?: AbortSignal,
): Promise<RequestAnswer | undefined> {
  if (request.kind === "permission") return askPermission(request, who, signal);
  const answers: Record<string, string | string[]> = {};
  for (const question of request.questions) {
    const answer = await askQuestion(question, who, signal);
    if (answer === undefined) return undefined;
    answers[question.id] = answer;
  }
  return { answers };
}

export function showRequest(request: AgentRequest, who: string): void {
  if (request.kind === "permission") showPermission(request, who);
  else for (const question of request.questions) showQuestion(question, who);
}

/** The answer in a command's arguments, which are read as what the user would type when asked. */
export function answerIn(words: string[], request: AgentRequest): RequestAnswer {
  if (request.kind === "permission") {
    const decision = decisionIn(words.join(" ").trim());
    if (decision) return decision;
    throw misuse('Answer yes, always, no, or "no: <what to do instead>".');
  }
  const { questions } = request;
  const texts = questions.length === 1 ? [words.join(" ")] : words;
  if (texts.length !== questions.length) throw misuse(`Give ${questions.length} answers, one for each question.`);
  return {
    answers: Object.fromEntries(questions.map((each, index) => [each.id, choiceIn(String(texts[index]), each)])),
  };
}

async function askPermission(
  request: Permission,
  who: string,
  signal?: AbortSignal,
): Promise<RequestAnswer | undefined> {
  showPermission(request, who);
  for (;;) {
    const text = await ask(err.bold("Allow? [y]es, [a]lways, [n]o, or no: <what to do instead>"), signal);
    if (text === undefined) return undefined;
    const decision = decisionIn(text);
    if (decision) return decision;
  }
}

function showPermission(request: Permission, who: string): void {
  screen.say(err.yellow(`${who} wants to ${oneLine(intentOf(request))}:`));
  for (const line of detailsOf(request)) screen.say(`    ${line}`);
  if (isShownInPart(request)) screen.warn("This is too long to be shown in full.");
  screen.say(err.dim(`"Always" allows, for the rest of this session: ${visible(request.sessionScope)}`));
}

function decisionIn(text: string): RequestAnswer | undefined {
  if (/^(y|yes|allow)$/i.test(text)) return { decision: "allow" };
  if (/^a(lways)?$/i.test(text)) return { decision: "allow", scope: "session" };
  const refusal = /^(?:no?|deny)(?:[\s:,]+(.*))?$/is.exec(text);
  return refusal ? { decision: "deny", message: refusal[1] || undefined } : undefined;
}

/** All of a tool's input, since a summary may leave out the part that matters. */
function detailsOf({ effect, input }: Permission): string[] {
  // Each of its lines is marked, so that none can pass for a field.
  const command = linesOf(effect?.command ?? "").map((line, index) => `${index === 0 ? "$" : ">"} ${line}`);
  return [...command, ...(effect?.edits?.flatMap(diffOf) ?? []), ...linesOf(describeFields(effect?.rest ?? input))];
}

function diffOf({ path, patch, note }: FileEdit): string[] {
  const title = visible(note ? `${path} (${note})` : path).replaceAll("\n", "\\n");
  const colours: Record<string, Styles["dim"]> = { "+": err.green, "-": err.red, "@": err.dim };
  return [err.bold(title), ...linesOf(patch).map((line) => colours[line.charAt(0)]?.(line) ?? line)];
}

function linesOf(text: string): string[] {
  return text ? visible(text.replace(/\n$/, "")).split("\n") : [];
}

async function askQuestion(
  question: Question,
  who: string,
  signal?: AbortSignal,
): Promise<string | string[] | undefined> {
  const { options, multiple } = question;
  showQuestion(question, who);
  const hint = options.length === 0 ? "Answer:" : `${multiple ? "Numbers" : "A number"}, or your own answer:`;
  let text: string | undefined = "";
  while (text === "") text = await ask(err.bold(hint), signal);
  return text === undefined ? undefined : choiceIn(text, question);
}

function showQuestion({ question, options }: Question, who: string): void {
  screen.say(err.yellow(`${who} asks: ${plain(question)}`));
  for (const [index, { label, description }] of options.entries()) {
    screen.say(`  ${index + 1}. ${oneLine(label)} ${err.dim(oneLine(description))}`);
  }
}

/** Numbers stand for the question's options, and any other text for itself. */
function choiceIn(text: string, { options, multiple }: Question): string | string[] {
  const picks = text.split(/[\s,]+/).map((word) => options[Number(word) - 1]?.label);
  if (!picks.every((label) => label !== undefined)) return text;
  return multiple ? picks : picks.join(", ");
}

import { PaddockError } from "../../protocol/errors.ts";
import type { AgentRequest, RequestAnswer } from "../../protocol/sessions/request.ts";

/** Refuses an answer that does not suit its request. Returns it with `answers` keyed by each question's id. */
export function validateAnswer(request: AgentRequest, answer: RequestAnswer): RequestAnswer {
  const { decision, scope, message, answers } = answer;
  if (scope && decision !== "allow") throw invalid('scope: goes only with the decision "allow".');
  if (message !== undefined && decision !== "deny") throw invalid('message: goes only with the decision "deny".');
  if (request.kind === "permission") {
    if (!decision || answers) throw invalid('This is a permission. Answer with the decision "allow" or "deny".');
    return answer;
  }
  if (decision === "deny" && !answers) return answer;
  if (decision || !answers) throw invalid('This is a question. Give its answers, or the decision "deny".');

  const given = new Map(Object.entries(answers));
  const byId = request.questions.map(({ id, question }) => {
    const value = given.get(id) ?? given.get(question);
    if (!value?.length) throw invalid(`answers: has none for ${JSON.stringify(id)}, "${question.slice(0, 200)}".`);
    return [id, value];
  });
  if (given.size > byId.length) throw invalid("answers: has one for a question that was not asked.");
  return { answers: Object.fromEntries(byId) };
}

function invalid(message: string): PaddockError {
  return new PaddockError("invalid_argument", message);
}

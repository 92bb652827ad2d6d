import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { visible } from "../../protocol/plain-text.ts";
import { type AgentRequest, intentOf, type Question, type RequestAnswer } from "../../protocol/sessions/request.ts";
import { may, signedIn } from "../state/account.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { ToolInput } from "./tool-input.tsx";

type Answer = (answer: RequestAnswer, idempotencyKey: string) => Promise<unknown>;

interface Props {
  readonly sandbox: string;
  readonly session: string;
  readonly request: AgentRequest;
}

/** A permission or a question that waits. Give it the request's id as its `key`. */
export function RequestCard({ sandbox, session, request }: Props): JSX.Element {
  const { paddock } = signedIn();
  const card = useRef<HTMLFieldSetElement>(null);
  useLayoutEffect(() => {
    const element = card.current;
    return () => void (element?.contains(document.activeElement) && passFocusOn(element));
  }, []);
  const answer: Answer = (given, idempotencyKey) =>
    paddock.sandbox(sandbox).answerRequest({ session, request: request.id, ...given, idempotencyKey });
  const deny: Submit = ({ message }, key) => answer({ decision: "deny", message }, key);
  return (
    <fieldset class="request stack warn" disabled={!may("member")} ref={card} tabIndex={-1}>
      {request.kind === "question" ? (
        <Questions id={request.id} questions={request.questions} answer={answer} />
      ) : (
        <>
          <h2>The agent asks to {intentOf(request)}</h2>
          <ToolInput {...request} />
          <div class="row wrap">
            <ActionButton verb="Allow" kind="primary" run={(key) => answer({ decision: "allow" }, key)} />
            <ActionButton
              verb="Allow for this session"
              run={(key) => answer({ decision: "allow", scope: "session" }, key)}
            />
          </div>
          <small>“Allow for this session” allows, from now on: {visible(request.sessionScope)}</small>
        </>
      )}
      <Form verb={request.kind === "question" ? "Decline" : "Deny"} draft={`${request.id}.denial`} onSubmit={deny}>
        <input name="message" class="grow" aria-label="Reason" placeholder="Why not, or what to do instead" />
      </Form>
    </fieldset>
  );
}

/** To another card and never its button, so that one Enter too many allows nothing. */
function passFocusOn(card: HTMLElement): void {
  const others = [...document.querySelectorAll<HTMLElement>(".request, .composer textarea")];
  others.find((each) => each !== card)?.focus({ preventScroll: true });
}

function Questions({ id, questions, answer }: { id: string; questions: Question[]; answer: Answer }): JSX.Element {
  const submit: Submit = (values, key, data) => {
    const answers = questions.map(({ id, question }, index) => {
      const given = [...data.getAll(`choice-${index}`).map(String), values[`note-${index}`] ?? []].flat();
      if (given.length === 0) throw new Error(`Choose or type an answer to: ${question}`);
      return [id, given];
    });
    return answer({ answers: Object.fromEntries(answers) }, key);
  };
  const fields = questions.map(({ id, question, options, multiple }, index) => (
    <fieldset key={id} class="stack">
      <legend>{question}</legend>
      {options.map(({ label, description }) => (
        <label key={label} class="check">
          <input type={multiple ? "checkbox" : "radio"} name={`choice-${index}`} value={label} />
          <span>
            {label} {description !== label && <small>{description}</small>}
          </span>
        </label>
      ))}
      <input name={`note-${index}`} aria-label="Note" placeholder="A note, or an answer in your own words" />
    </fieldset>
  ));
  // A read-only token sees what is asked, and no way to answer.
  if (!may("member")) return <>{fields}</>;
  return (
    <Form verb="Answer" kind="primary" draft={`${id}.answers`} onSubmit={submit}>
      {fields}
    </Form>
  );
}

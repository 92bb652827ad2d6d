import type { JSX } from "preact";
import { visible } from "../../protocol/plain-text.ts";
import type { AgentRequest, Question, RequestAnswer } from "../../protocol/sessions/request.ts";
import { signedIn } from "../state/account.ts";
import { useAction } from "../state/action.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Button } from "../ui/button.tsx";
import { Form } from "../ui/form.tsx";
import { Problem } from "../ui/states.tsx";
import { describeInput } from "./entries.tsx";

type Answer = (answer: RequestAnswer, idempotencyKey: string) => Promise<unknown>;

interface Props {
  readonly sandbox: string;
  readonly session: string;
  readonly request: AgentRequest;
}

export function RequestCard({ sandbox, session, request }: Props): JSX.Element {
  const { paddock, me } = signedIn();
  const answer: Answer = (given, idempotencyKey) =>
    paddock.sandbox(sandbox).answerRequest({ session, request: request.id, ...given, idempotencyKey });
  return (
    <fieldset class="request" disabled={me.readOnly}>
      {request.kind === "question" ? (
        <Questions questions={request.questions} answer={answer} />
      ) : (
        <>
          <h3>The agent asks to use {request.tool}</h3>
          <pre>{visible(describeInput(request.input) || request.summary)}</pre>
          {request.truncated && <small>It is too long to show whole.</small>}
          <div class="row">
            <ActionButton kind="primary" run={(key) => answer({ decision: "allow" }, key)}>
              Allow
            </ActionButton>
            <ActionButton run={(key) => answer({ decision: "allow", scope: "session" }, key)}>
              Allow for this session
            </ActionButton>
            <ActionButton run={(key) => answer({ decision: "deny" }, key)}>Deny</ActionButton>
          </div>
          <small>“Allow for this session” allows, from now on: {visible(request.sessionScope)}</small>
        </>
      )}
    </fieldset>
  );
}

function Questions({ questions, answer }: { questions: Question[]; answer: Answer }): JSX.Element {
  const action = useAction();
  function submit(_values: unknown, key: string, data: FormData): Promise<unknown> {
    const answers = questions.map(({ id, question, multiple }, index) => {
      const given = [...data.getAll(`answer-${index}`), ...data.getAll(`note-${index}`)].map(String).filter(Boolean);
      if (given.length === 0) throw new Error(`Choose or type an answer to: ${question}`);
      // Typed words come last, and win over a choice.
      return [id, multiple ? given : given.at(-1)];
    });
    return answer({ answers: Object.fromEntries(answers) }, key);
  }
  return (
    <Form action={action} onSubmit={submit}>
      {questions.map(({ id, question, options, multiple }, index) => (
        <fieldset key={id}>
          <legend>{question}</legend>
          {options.map(({ label, description }) => (
            <label key={label} class="check">
              <input type={multiple ? "checkbox" : "radio"} name={`answer-${index}`} value={label} />
              <span>
                {label} {description !== label && <small>{description}</small>}
              </span>
            </label>
          ))}
          <input name={`note-${index}`} aria-label="Another answer" placeholder="Or in your own words" />
        </fieldset>
      ))}
      <Problem error={action.error} />
      <div class="row">
        <Button kind="primary" type="submit" busy={action.busy}>
          Answer
        </Button>
        <ActionButton run={(key) => answer({ decision: "deny" }, key)}>Decline</ActionButton>
      </div>
    </Form>
  );
}

import type { JSX } from "preact";
import { plain } from "../../protocol/plain-text.ts";
import type { TranscriptEntry } from "../../protocol/sessions/events.ts";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/cards.tsx";
import { Icon } from "../ui/icon.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { ToolInput } from "./tool-input.tsx";

type Of<Type> = Extract<TranscriptEntry, { type: Type }>;

/** One turn's messages and tool calls. A call is shown together with its result. */
export function Entries({ entries, live }: { entries: TranscriptEntry[]; live: boolean }): JSX.Element {
  const results = new Map(
    entries.filter((entry) => entry.type === "tool.result").map((result) => [result.call, result]),
  );
  return (
    <>
      {entries.map((entry, index) => {
        if (entry.type === "message") return <Message key={index} {...entry} />;
        if (entry.type === "tool.call")
          return <ToolCall key={index} call={entry} result={results.get(entry.call)} live={live} />;
        if (entry.type === "tool.result") return null;
        return (
          <Disclosure key={index} title="Thinking">
            <Output text={marked(entry.text, entry.truncated)} />
          </Disclosure>
        );
      })}
    </>
  );
}

function Message({ role, text, truncated }: Of<"message">): JSX.Element {
  const shown = marked(text, truncated);
  return role === "user" ? <p class="prompt verbatim">{shown}</p> : <Markdown text={shown} />;
}

interface ToolCallProps {
  readonly call: Of<"tool.call">;
  readonly result: Of<"tool.result"> | undefined;
  readonly live: boolean;
}

function ToolCall({ call, result, live }: ToolCallProps): JSX.Element {
  if (result?.answers) return <Answers answers={result.answers} />;
  const summary = (
    <>
      <code class="clip grow muted">{call.summary}</code>
      {result ? <Ending {...result} /> : live && <span class="spinner" />}
      {result?.denial && <span class="reason below verbatim">{result.denial}</span>}
    </>
  );
  return (
    <Disclosure title={call.tool} summary={summary}>
      <ToolInput {...call} />
      {result && result.denial === undefined && <Output text={marked(result.output, result.truncated)} />}
    </Disclosure>
  );
}

function Output({ text }: { text: string }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre class="output" tabIndex={0}>
      {plain(text) || "No output."}
    </pre>
  );
}

function Ending({ isError, denial }: Of<"tool.result">): JSX.Element {
  if (denial !== undefined) return <Badge tone="warn">denied</Badge>;
  return (
    <span class={isError ? "removed" : "added"} role="img" aria-label={isError ? "failed" : "succeeded"}>
      <Icon name={isError ? "cross" : "check"} />
    </span>
  );
}

function Answers({ answers }: Pick<Of<"tool.result">, "answers">): JSX.Element {
  return (
    <dl class="answers stack verbatim">
      {answers?.map(({ question, answer }, index) => (
        <div key={index}>
          <dt class="muted">{question}</dt>
          <dd>{answer.join(" · ")}</dd>
        </div>
      ))}
    </dl>
  );
}

function marked(text: string, truncated: boolean | undefined): string {
  return truncated ? `${text}\n\n(Too long to keep whole.)` : text;
}

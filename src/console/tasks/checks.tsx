import type { JSX } from "preact";
import { plural, runningTime } from "../../protocol/quantities.ts";
import type { CheckResult } from "../../protocol/tasks/task.ts";
import { useRead } from "../state/query.ts";
import { Added } from "../ui/additions.tsx";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/cards.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Log } from "../ui/tail.tsx";
import { useTask } from "./context.ts";

export function Checks(): JSX.Element {
  const { task, shown } = useTask();
  const { check, baseline } = task;
  const added = shown.added && <Added added={shown.added} />;
  if (!check) {
    return (
      <div class="stack">
        {added}
        <Empty icon="check" title="This task has no check">
          A check is a command, such as the tests, that must pass in a clean copy before the work is delivered.
        </Empty>
      </div>
    );
  }
  return (
    <div class="stack">
      <pre class="command verbatim">{check.command}</pre>
      {added}
      {baseline && <Run title="Before the change" result={baseline} startOpen={false} />}
      {shown.checks.map((result, place) => {
        const counts = result.id === shown.check;
        const title = `Attempt ${place + 1}${counts && shown.checks.length > 1 ? ", whose diff is kept" : ""}`;
        return <Run key={result.id} title={title} result={result} startOpen={counts} />;
      })}
      {shown.checks.length === 0 && <small>It runs in a clean copy, once the agent has changed something.</small>}
    </div>
  );
}

export function Verdict({ passed, exitCode, tests }: CheckResult): JSX.Element {
  const failure = exitCode === null ? "did not finish" : "failed";
  return (
    <>
      {tests && (
        <small>
          {tests.passed} of {plural(tests.passed + tests.failed, "test")}
        </small>
      )}
      <Badge tone={passed ? "good" : "bad"}>{passed ? "passed" : failure}</Badge>
    </>
  );
}

function Run({ title, result, startOpen }: { title: string; result: CheckResult; startOpen: boolean }): JSX.Element {
  const summary = (
    <>
      <small>{runningTime(result.durationMs)}</small>
      <Verdict {...result} />
    </>
  );
  return (
    <Disclosure title={title} summary={summary} startOpen={startOpen}>
      <Output title={title} check={result.id} />
    </Disclosure>
  );
}

function Output({ title, check }: { title: string; check: string }): JSX.Element {
  const { paddock, task } = useTask();
  const { id } = task;
  const read = async (): Promise<string> => (await paddock.readCheckOutput({ id, check })).text();
  const output = useRead([id, "output", check], read, { staleTime: "static" });
  return <Loaded query={output}>{(text) => <Log label={title} output={text} />}</Loaded>;
}

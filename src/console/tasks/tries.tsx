import type { JSX } from "preact";
import { describeUsd } from "../../protocol/cost.ts";
import { plain } from "../../protocol/plain-text.ts";
import { count, plural } from "../../protocol/quantities.ts";
import type { TaskTry } from "../../protocol/tasks/task.ts";
import { Tally } from "../diff/tally.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { TabLink } from "../ui/tabbed-pane.tsx";
import { wordsFor } from "../ui/words.ts";
import { Verdict } from "./checks.tsx";
import { agentOf, useTask } from "./context.ts";
import { Flags } from "./flags.tsx";
import { StatusBadge } from "./status.tsx";

export function Tries(): JSX.Element {
  return (
    <ul class="tries" aria-label="Tries">
      {useTask().task.tries.map((each, place) => (
        <Try key={place} each={each} place={place} />
      ))}
    </ul>
  );
}

function Try({ each, place }: { each: TaskTry; place: number }): JSX.Element {
  const { task, index } = useTask();
  const { changes, flags, reason, text, usage } = each;
  const params = { try: String(place + 1) };
  const check = each.checks.find(({ id }) => id === each.check);
  return (
    <li class="card stack" aria-label={`Try ${place + 1}`} aria-current={place === index}>
      <div class="row">
        <h2 class="grow">
          Try {place + 1} {place === task.best && <span class="added">· best</span>}
        </h2>
        <StatusBadge of={each} />
      </div>
      <small class="verbatim">
        {agentOf(each)} · {count(usage.tokens)} tokens · {describeUsd(usage)}
      </small>
      <div class="row">
        <TabLink tab="changes" params={params}>
          {changes ? plural(changes.files, "file") : "No diff yet"}
        </TabLink>
        {!!changes?.files && <Tally {...changes} />}
      </div>
      {check && (
        <div class="row">
          <TabLink tab="checks" params={params}>
            Check
          </TabLink>
          <Verdict {...check} />
        </div>
      )}
      <Flags flags={flags} />
      {reason && <p class="removed verbatim">{wordsFor(plain(reason))}</p>}
      {text && <Markdown text={text} />}
    </li>
  );
}

import type { ComponentChildren, JSX } from "preact";
import { repositoryName } from "../../protocol/repository-url.ts";
import { isMissing } from "../state/connection.ts";
import type { Read } from "../state/query.ts";
import { SANDBOXES, TASKS } from "../state/route.ts";
import { Facts } from "./rows.tsx";
import { Loaded } from "./states.tsx";

const LISTS = { sandbox: ["Sandboxes", SANDBOXES], task: ["Tasks", TASKS] } as const;

interface PageProps<T> {
  readonly of: keyof typeof LISTS;
  readonly query: Read<T>;
  readonly children: (record: T) => ComponentChildren;
}

/** The page of one sandbox or task. */
export function RecordPage<T>({ of, query, children }: PageProps<T>): JSX.Element {
  const [list, href] = LISTS[of];
  if (isMissing(query.error)) {
    return (
      <main class="gate stack">
        <h1>There is no such {of}</h1>
        <p>It was deleted, or it belongs to another owner.</p>
        <a href={href}>All {list.toLowerCase()}</a>
      </main>
    );
  }
  return (
    <main class="record">
      <Loaded query={query}>{children}</Loaded>
    </main>
  );
}

interface HeaderProps {
  readonly of: keyof typeof LISTS;
  readonly title: string;
  readonly badge: JSX.Element;
  readonly repo: string | undefined;
  readonly branch: string | undefined;
  readonly facts: ComponentChildren[];
  /** Its usage and its buttons. */
  readonly children: ComponentChildren;
}

export function RecordHeader({ of, title, badge, repo, branch, facts, children }: HeaderProps): JSX.Element {
  const [list, href] = LISTS[of];
  return (
    <header class="row wrap">
      <div class="heading grow">
        <a href={href}>{list}</a> <span aria-hidden="true">/</span> <h1 class="verbatim">{title}</h1>
        <div class="row wrap">
          {badge}
          <Facts of={[repo && repositoryName(repo), branch, ...facts]} />
        </div>
      </div>
      {children}
    </header>
  );
}

import type { ComponentChildren, JSX } from "preact";
import { go, link, type Params, route } from "../state/route.ts";

interface Titled {
  readonly title: string;
}

interface Props<Tab> {
  readonly label: string;
  /** The first is shown unless the URL names another. */
  readonly tabs: readonly [Tab, ...Tab[]];
  readonly children: (current: Tab) => ComponentChildren;
}

const nameOf = ({ title }: Titled): string => title.toLowerCase();

/** A tab's name is the third part of the path. */
function tabLink(name: string, params?: Params): string {
  return link([...route.value.path.slice(0, 2), name], { ...route.value.params, ...params });
}

/** A link to a tab of this page. */
export function TabLink({ tab, params, children }: { tab: string; params?: Params; children: string }): JSX.Element {
  // On a phone the tabs are below the conversation.
  const reveal = (): void => document.querySelector(".workbench")?.scrollIntoView({ block: "nearest" });
  return (
    <a href={tabLink(tab, params)} onClick={reveal}>
      {children}
    </a>
  );
}

/** The pane of a sandbox's or a task's page that has tabs. */
export function TabbedPane<Tab extends Titled>({ label, tabs, children }: Props<Tab>): JSX.Element {
  const current = tabs.find((tab) => nameOf(tab) === route.value.path[2]) ?? tabs[0];
  const select = (tab: Tab): void => go(tabLink(nameOf(tab)));

  function onKeyDown(event: KeyboardEvent, index: number): void {
    const target = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const tab = target !== undefined && tabs.at(target);
    if (!tab) return;
    event.preventDefault();
    document.getElementById(`tab-${nameOf(tab)}`)?.focus();
    select(tab);
  }

  return (
    <section class="workbench card" aria-label={label}>
      <div role="tablist">
        {tabs.map((tab, index) => (
          <button
            key={tab.title}
            id={`tab-${nameOf(tab)}`}
            type="button"
            role="tab"
            aria-selected={tab === current}
            aria-controls="panel"
            tabIndex={tab === current ? 0 : -1}
            onClick={() => select(tab)}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            {tab.title}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div id="panel" class="panel" role="tabpanel" tabIndex={0} aria-labelledby={`tab-${nameOf(current)}`}>
        {children(current)}
      </div>
    </section>
  );
}

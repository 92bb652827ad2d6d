import type { ComponentChildren, JSX } from "preact";

import { go, link, route } from "../state/route.ts";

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

/** A link to another tab of this page. A tab's name is the third part of the path. */
export function tabLink(name: string, params?: Record<string, string>): string {
  return link([...route.value.path.slice(0, 2), name], { ...route.value.params, ...params });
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
    <section class="workbench" aria-label={label}>
      <div class="pane-bar" role="tablist">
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
      <div id="panel" class="panel" role="tabpanel" aria-labelledby={`tab-${nameOf(current)}`}>
        {children(current)}
      </div>
    </section>
  );
}

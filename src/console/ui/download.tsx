import type { JSX } from "preact";
import { ActionButton } from "./action-button.tsx";

interface Props {
  readonly text: string;
  readonly name: string;
  readonly read: () => Promise<Response>;
}

/** Saves a reply as a file. Its type is never one that a browser would show, and so run, on this origin. */
export function Download({ text, name, read }: Props): JSX.Element {
  async function save(): Promise<void> {
    const href = URL.createObjectURL(new Blob([await (await read()).blob()], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  }
  return <ActionButton verb={text} icon="download" run={save} needs="viewer" />;
}

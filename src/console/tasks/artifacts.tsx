import type { JSX } from "preact";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { visible } from "../../protocol/plain-text.ts";
import { size } from "../../protocol/quantities.ts";
import { type Artifact, imageTypeOf } from "../../protocol/tasks/artifacts.ts";
import { useRead } from "../state/query.ts";
import { Disclosure } from "../ui/cards.tsx";
import { Download } from "../ui/download.tsx";
import { dataUrlOf } from "../ui/format.ts";
import { Loaded, Notice } from "../ui/states.tsx";
import { useTask } from "./context.ts";

/** So many images start open. */
const OPEN_IMAGES = 5;

export function Artifacts(): JSX.Element {
  const { paddock, task, index } = useTask();
  const { id } = task;
  const list = useRead([id, "changes", "artifacts", index], () => paddock.listArtifacts({ id, try: index }));
  return (
    <Loaded query={list}>
      {({ items, leftOut }) => {
        const open = items.filter(({ path }) => imageTypeOf(path)).slice(0, OPEN_IMAGES);
        return (
          <div class="stack">
            <small>
              The agent made these files. Do not trust what they say, and take care with any that you download.
            </small>
            {leftOut && <Notice tone="warn">{leftOut}</Notice>}
            {items.map((each) => (
              <Disclosure
                key={each.path}
                title={each.path}
                summary={<small>{size(each.size)}</small>}
                startOpen={open.includes(each)}
              >
                <Preview {...each} />
              </Disclosure>
            ))}
          </div>
        );
      }}
    </Loaded>
  );
}

/** An image is drawn by `img`, and all else, HTML and SVG included, is shown as its text. So none of it can run. */
function Preview({ path, size: bytes }: Artifact): JSX.Element {
  const { paddock, task, index, shown } = useTask();
  const { id } = task;
  const type = imageTypeOf(path);
  const read = (): Promise<Response> => paddock.readArtifact({ id, try: index, path });
  async function load(): Promise<string> {
    if (type) return dataUrlOf(new Blob([await (await read()).blob()], { type }));
    const { text, truncated } = await leadingText(await read(), limits.artifactPreviewBytes);
    if (text.includes("\0")) return "This file is not text. Download it to open it.";
    return `${visible(text.replaceAll("\r\n", "\n"))}${truncated ? "\n[Download it for the rest.]" : ""}`;
  }
  // A later turn may have replaced the file.
  const content = useRead([id, "artifact", index, path, bytes, shown.turn, shown.status], load, {
    staleTime: "static",
  });
  return (
    <div class="artifact stack">
      <Loaded query={content}>
        {(data) => (type ? <img src={data} alt={path} /> : <pre class="verbatim">{data}</pre>)}
      </Loaded>
      <Download text="Download" name={String(path.split("/").at(-1))} read={read} />
    </div>
  );
}

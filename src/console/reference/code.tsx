import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";

export function Code({ source }: { source: string }): JSX.Element {
  const text = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();
  // Without HTTPS or the user's leave there is no clipboard, and the text is left selected.
  const select = (): void => void (text.current && getSelection()?.selectAllChildren(text.current));
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(source);
    setCopied(source);
  };
  return (
    <div class="code" onFocusOut={() => setCopied(undefined)}>
      <pre ref={text}>{source}</pre>
      <Button kind="quiet" onClick={() => copy().catch(select)}>
        {copied === source ? "Copied" : "Copy"}
      </Button>
    </div>
  );
}

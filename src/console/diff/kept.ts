import { useMemo, useState } from "preact/hooks";
import { randomId } from "../../protocol/ids.ts";
import { readDraft, writeDraft } from "../state/drafts.ts";

/** As `useState`, for a list that the browser keeps as it does a draft. */
export function useKept(name: string): [string[], (values: string[]) => void] {
  const [writes, setWrites] = useState<Record<string, string[]>>({});
  const stored = useMemo(() => readDraft(name)?.fields.values ?? [], [name]);
  function keep(values: string[]): void {
    const draft = { fields: { values }, idempotencyKey: randomId(), editedAt: Date.now() };
    writeDraft(name, values.length > 0 ? draft : undefined);
    setWrites((earlier) => ({ ...earlier, [name]: values }));
  }
  return [writes[name] ?? stored, keep];
}

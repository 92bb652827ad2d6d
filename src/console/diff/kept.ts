import { useMemo, useState } from "preact/hooks";
import { randomId } from "../../protocol/ids.ts";
import { type Draft, readDraft, writeDraft } from "../state/drafts.ts";

/** As `useState`, for a list that the browser keeps as a draft. With it comes the draft's idempotency key. */
export function useKept(name: string): [string[], (values: string[]) => void, string] {
  const [writes, setWrites] = useState<Record<string, Draft>>({});
  const stored = useMemo(() => readDraft(name) ?? draftOf([]), [name]);
  function keep(values: string[]): void {
    const draft = draftOf(values);
    writeDraft(name, values.length > 0 ? draft : undefined);
    setWrites((earlier) => ({ ...earlier, [name]: draft }));
  }
  const { fields, idempotencyKey } = writes[name] ?? stored;
  return [fields.values ?? [], keep, idempotencyKey];
}

function draftOf(values: string[]): Draft {
  return { fields: { values }, idempotencyKey: randomId(), editedAt: Date.now() };
}

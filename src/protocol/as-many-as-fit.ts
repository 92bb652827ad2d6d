/** The first items of a list, as far as its JSON stays within `bytes`. */
export function asManyAsFit<T>(items: readonly T[], bytes: number): T[] {
  let used = "[]".length;
  for (const [at, item] of items.entries()) {
    used += new TextEncoder().encode(JSON.stringify(item)).length + ",".length;
    if (used > bytes) return items.slice(0, at);
  }
  return [...items];
}

/** The `.gitignore` pattern that matches this path from the top folder. A pattern can hold no line break. */
export function literalPattern(path: string): string {
  return `/${path.replaceAll(/[\\*?[]/g, "\\$&").replaceAll("\n", "?")}`;
}

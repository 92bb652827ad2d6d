/** A host pattern is a name, `*.suffix` for the names under it, or `*` for all. */
export function matchesHost(pattern: string, host: string): boolean {
  return pattern.startsWith("*") ? host.endsWith(pattern.slice(1)) : host === pattern;
}

/** Whether some host matches both. */
export function hostsOverlap(a: string, b: string): boolean {
  return matchesHost(a, b) || matchesHost(b, a);
}

/** `*` stands for any text. It never backtracks, so no pattern can be made slow. */
export function matchesGlob(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const part of middle) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}

/** A path as a server would see it that undid its percent-encoding any number of times. */
export function fullyDecoded(path: string): string {
  return path.replaceAll(/%(?:25)*([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Whether a server that decodes the path, even twice, would find a `..` in it. */
export function hidesParentSegment(path: string): boolean {
  return /[/\\]\.\.([/\\;]|$)/.test(fullyDecoded(path));
}

/** Undefined for a text that is not JSON, such as an error page or a reply that was cut short. */
export function jsonIfAny(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

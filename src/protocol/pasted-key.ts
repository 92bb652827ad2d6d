/** A value without the spaces and quotes around it. */
export function unquoted(text: string): string {
  const trimmed = text.trim();
  return /^["'`“‘].*["'`”’]$/s.test(trimmed) ? trimmed.slice(1, -1).trim() : trimmed;
}

/** A model provider's key as people paste it: quoted, wrapped over lines, or with the line of a `.env` file around it. */
export function pastedKey(text: string): string {
  const value = unquoted(text.trim().replace(/^(export\s+)?[A-Z_]+_(KEY|TOKEN)\s*[=:]/, ""));
  return value.replace(/^Bearer\s/, "").replaceAll(/[\s\p{Cf}]/gu, "");
}

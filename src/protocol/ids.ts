// 32 characters, so that each random byte maps to one without bias.
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";
const ID_CHARS = 20;

/** Random, lower case and safe in a hostname. Each character carries five bits. */
export function randomId(length = ID_CHARS): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(length)), (byte) => ALPHABET[byte % 32]).join("");
}

/** Whether it has the form of a sandbox's or a session's id. */
export function isRandomId(text: string): boolean {
  return text.length === ID_CHARS && [...text].every((character) => ALPHABET.includes(character));
}

export async function sha256Hex(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** For a reply that holds a token or a code: nothing keeps it, and no other site learns its address. */
export const PRIVATE = { "cache-control": "no-store", "referrer-policy": "no-referrer" };

export function redirect(location: string): Response {
  return new Response(null, { status: 303, headers: { location, ...PRIVATE } });
}

const NAME = "paddock-preview";
/** With this prefix, a browser lets no other hostname set the cookie. */
const HOST_ONLY_NAME = `__Host-${NAME}`;
const TOKEN_COOKIE = new RegExp(`^\\s*(?:__Host-)?${NAME}\\s*=(.*)`, "i");

export function tokenCookies({ protocol }: URL, token: string, expiresAt: string): string[] {
  const common = `${token}; Path=/; HttpOnly; Expires=${new Date(expiresAt).toUTCString()}`;
  // Partitioned, so that it also works in another site's frame.
  const secure = `${HOST_ONLY_NAME}=${common}; Secure; SameSite=None; Partitioned`;
  // Not every browser takes a Secure cookie from plain HTTP on localhost.
  return protocol === "https:" ? [secure] : [secure, `${NAME}=${common}; SameSite=Lax`];
}

/** Removes our cookies from a request's headers, and returns their values. */
export function takeTokenCookies(headers: Headers): string[] {
  const cookies = headers.get("cookie")?.split(/;\s*/) ?? [];
  const others = cookies.filter((cookie) => !TOKEN_COOKIE.test(cookie));
  if (others.length > 0) headers.set("cookie", others.join("; "));
  else headers.delete("cookie");
  return cookies.flatMap((cookie) => TOKEN_COOKIE.exec(cookie)?.[1] ?? []);
}

/**
 * To a browser all previews are one site, so it would attach one's cookie to another's requests.
 * The cookie counts only for the preview's own pages, and for a person going to one.
 */
export function cookieMayCount({ method, headers, url }: Request): boolean {
  const site = headers.get("sec-fetch-site");
  // Browsers say nothing of the site for a WebSocket, but always name its origin.
  if (site === null) return [null, new URL(url).origin].includes(headers.get("origin"));
  return (
    site === "same-origin" || site === "none" || (method === "GET" && headers.get("sec-fetch-dest") === "document")
  );
}

/** An app's cookies stay on its own hostname, and none takes the place of ours. */
export function confineCookies(headers: Headers): void {
  const cookies = headers.getSetCookie().filter((cookie) => !TOKEN_COOKIE.test(cookie));
  headers.delete("set-cookie");
  for (const cookie of cookies) headers.append("set-cookie", cookie.replaceAll(/;\s*domain\s*=[^;]*/gi, ""));
}

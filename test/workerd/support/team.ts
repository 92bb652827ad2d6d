import { randomId } from "../../../src/protocol/ids.ts";
import { ADMIN, call, newToken } from "./api.ts";

/** An owner whose people the admin token manages. */
export function newTeam(owner = randomId()) {
  const send = (method, path, body) => call(ADMIN, method, `/v1/people${path}`, body, { "paddock-owner": owner });
  return {
    owner,
    put: (who, role) => send("PUT", `/${encodeURIComponent(who)}`, { role }),
    remove: (who) => send("DELETE", `/${encodeURIComponent(who)}`),
    people: async () => (await send("GET", "")).body.items,
    tokenFor: (person, role) => newToken({ owner, person, role }),
  };
}

/** A token's role, or the status with which it is refused. */
export async function me({ token }) {
  const { status, body } = await call(token, "GET", "/v1/me");
  return body.role ?? status;
}

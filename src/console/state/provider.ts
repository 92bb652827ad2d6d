import * as z from "zod";
import { finishSignIn, startSignIn } from "../../client/sign-in.ts";
import { PaddockError } from "../../protocol/errors.ts";

const LAST_OWNER = "paddock.owner";
// Not session storage: a provider that sends its link by email brings the person back in another tab.
const UNDER_WAY = "paddock.signing-in";

const underWay = z.object({ verifier: z.string(), place: z.string() });

export function lastOwner(): string | undefined {
  return localStorage.getItem(LAST_OWNER) ?? undefined;
}

export async function leaveForProvider(owner: string): Promise<void> {
  const { address, verifier } = await startSignIn(location.origin, { owner });
  localStorage.setItem(UNDER_WAY, JSON.stringify({ verifier, place: location.hash }));
  localStorage.setItem(LAST_OWNER, owner);
  location.assign(address);
}

/** Swaps the code for a token, and goes back to the place that the person was at. */
export async function returnFromProvider(code: string): Promise<string> {
  const started = underWay.safeParse(JSON.parse(localStorage.getItem(UNDER_WAY) ?? "null")).data;
  if (!started) throw new PaddockError("unauthorized", "This sign-in was not started in this browser. Start it again.");
  localStorage.removeItem(UNDER_WAY);
  if (started.place) location.replace(started.place);
  return (await finishSignIn(location.origin, { code, verifier: started.verifier, name: "Console" })).token;
}

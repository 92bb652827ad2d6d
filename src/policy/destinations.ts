import { PaddockError } from "../protocol/errors.ts";
import { hostOf, isLoopback, isPublicHost } from "./addresses.ts";

/** For a URL that the Worker will call. Its own network is for the admin alone to open, and nothing travels in clear. */
export function checkDestination(field: string, address: string, admin: boolean): void {
  const url = new URL(address);
  if (url.protocol === "http:" && !isLoopback(hostOf(url))) {
    throw new PaddockError("invalid_argument", `${field}: must be https, unless it is on loopback.`);
  }
  if (!admin && !isPublicHost(hostOf(url))) {
    throw new PaddockError("forbidden", `${field}: only the admin token may name one off the public internet.`);
  }
}

export function refusePrivateHosts(field: string, patterns: readonly string[]): void {
  const local = patterns.find((pattern) => pattern !== "*" && !isPublicHost(pattern));
  if (!local) return;
  const message = `${field}: ${local} is not on the public internet. Only a rule with an upstream can serve it.`;
  throw new PaddockError("invalid_argument", message);
}

import { Buffer } from "node:buffer";
import type { Credential } from "../protocol/api/egress.ts";

export function headerValue({ scheme, value }: Credential): string {
  if (scheme === "raw") return value;
  if (scheme === "bearer") return `Bearer ${value}`;
  // Git hosts take a token as the password, and GitHub wants this user for an app's.
  return `Basic ${Buffer.from(value.includes(":") ? value : `x-access-token:${value}`).toString("base64")}`;
}

/** A git host's API wants as a bearer token what git sends as a password. */
export function forApi(credential: Credential): Credential {
  const isToken = credential.scheme === "basic" && !credential.value.includes(":");
  return isToken ? { ...credential, scheme: "bearer" } : credential;
}

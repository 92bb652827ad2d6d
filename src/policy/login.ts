import type { LoginSettings } from "../protocol/api/logins.ts";

// A login is an OAuth credential that a rule holds. A sign-in, by contrast, is a person's way into Paddock.

/** One login of a rule's. Signing in again makes another. */
export interface LoginName {
  readonly rule: string;
  readonly id: string;
}

/** Paddock as a client of one OAuth server. */
export interface OAuthClient {
  readonly id: string;
  readonly secret?: { readonly value: string; readonly sentIn: "body" | "header" } | undefined;
  readonly tokenEndpoint: string;
  readonly revocationEndpoint?: string | undefined;
  /** What its tokens are for (RFC 8707). */
  readonly resource?: string | undefined;
}

/** Times are in epoch milliseconds, and absent if the server did not say how long the access token lasts. */
export interface OAuthTokens {
  readonly accessToken: string;
  readonly refreshToken?: string | undefined;
  readonly refreshAt?: number | undefined;
  readonly expiresAt?: number | undefined;
}

/** All of a login that is stored sealed. */
export interface LoginSecrets {
  readonly format: 1;
  readonly settings: LoginSettings;
  readonly client: OAuthClient;
  readonly tokens: OAuthTokens;
}

/** With `ended`, the server will never take this refresh token again. With `failed`, it may later. */
export type Refresh = { readonly tokens: OAuthTokens } | { readonly ended: string } | { readonly failed: string };

export function signInAgain(rule: string, why: string): string {
  return `The login of the egress rule "${rule}" has ended, as ${why}. Sign in again with \`paddock login ${rule}\`.`;
}

import { DAY_MS, KIB, MINUTE_MS, SECOND_MS } from "./units.ts";

export const oauthLimits = {
  /** The id of an MCP client. One that Paddock gives out holds the client's name and redirect URIs. */
  oauthClientIdChars: 4 * KIB,
  /** A redirect URI, a `state`, a scope or a server's address in an OAuth request. */
  oauthParameterChars: 2 * KIB,
  /** A request to Paddock's OAuth endpoints, and a reply to one of Paddock's own OAuth requests. */
  oauthMessageBytes: 64 * KIB,
  /** How long Paddock waits for an OAuth server, or for a client's metadata document. */
  oauthReplyMs: 25 * SECOND_MS,
  /** How long a rule's login waits after a refresh that failed, before it tries another. */
  loginRetryMs: 5 * SECOND_MS,
  /** How often a login is refreshed early because its upstream has refused the access token. */
  refusedTokensPerMinute: 10,
  /** A request that Paddock sends again by itself, if the upstream has refused a login's access token. */
  repeatedRequestBytes: 256 * KIB,
  /** An access token of an MCP client that has connected with OAuth. The client then refreshes it. */
  mcpAccessTokenMs: 60 * MINUTE_MS,
  /** How long such a client stays connected without refreshing. */
  mcpIdleMs: 30 * DAY_MS,
  /** How long it may repeat a refresh whose reply it missed. A later repeat counts as theft, and disconnects it. */
  mcpRefreshRepeatMs: MINUTE_MS,
} as const;

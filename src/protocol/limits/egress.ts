import { KIB, MIB, SECOND_MS } from "./units.ts";

export const egressLimits = {
  /** Egress rules of one owner, or carried by one sandbox. */
  egressRules: 100,
  /** Entries in a rule's `hosts`, `methods`, `paths` or `git.branches`, or in `egress.allow`. */
  egressPatterns: 200,
  /** One path or branch pattern, or a rule's `upstream`. */
  egressPatternChars: 512,
  /** A credential's value. */
  credentialChars: 8 * KIB,
  /** The oldest entries that a sandbox's audit log keeps, of allowed requests and again of denied ones. */
  auditOldestEntries: 90_000,
  /** The newest entries that it keeps of each. Those between the oldest and the newest are only counted. */
  auditNewestEntries: 10_000,
  /** Hosts for which it counts dropped entries apart, of each decision. The rest are counted together. */
  auditDroppedHosts: 200,
  /** A denied request that is repeated within this time adds to the count of one entry. */
  auditRepeatMs: 60 * SECOND_MS,
  /** A path or a reason in the audit log. The rest is cut, and `…` marks the cut. */
  auditTextChars: 512,
  /** The list of ref updates at the head of a push. */
  pushHeadBytes: 256 * KIB,
  /** How much of a refused request's body is read and dropped, so that its sender gets to see why. */
  refusedBodyBytes: 100 * MIB,
  /** Hosts that a sandbox has ever had a checkout from. The git guard remembers each. */
  checkoutHosts: 1000,
  /** Go modules that a starting commit opens on Go's proxy by naming them. For the rest, allow their hosts. */
  goModules: 4000,
  /** The path of such a module. */
  goModuleChars: 200,
  /** How long a provider gets to say whether a key is right. After that the key is taken on trust. */
  keyCheckMs: 5 * SECOND_MS,
  /** How deep the JSON of a request to a model provider may be nested. */
  modelRequestDepth: 200,
  /** The token budget of a sandbox that is given none. Cached input counts, so a long task uses tens of millions. */
  defaultBudgetTokens: 50_000_000,
  /** Model calls that a sandbox has under way at once. */
  openModelCalls: 32,
  /** The longest answer of a model. A call under way holds this much of the budget, besides its input. */
  modelAnswerTokens: 128_000,
  /** How long a model call waits for others that hold the rest of the budget. */
  budgetWaitMs: 240 * SECOND_MS,
  /** What the token meter holds of one model reply, to read it or for a caller that is slow. */
  modelReplyBytes: 16 * MIB,
  /** How long the meter of a model call may be silent before the call is charged an estimate. */
  meterSilenceMs: 15 * SECOND_MS,
} as const;

import { DAY_MS, MINUTE_MS, SECOND_MS } from "./units.ts";

export const peopleLimits = {
  /** The addresses, domains and groups in one owner's list of people. */
  peoplePerOwner: 5000,
  /** The groups that an identity provider may name for one person. */
  groupsPerPerson: 1000,
  /** Tokens of one person in one owner, besides their sign-ins. */
  tokensPerPerson: 1000,
  /** The browsers and command lines in which one person is signed in to one owner. The oldest sign-in ends first. */
  signInsPerPerson: 20,
  /** How long a sign-in lasts. */
  signInMs: 7 * DAY_MS,
  /** How long a person may take at the identity provider. */
  signingInMs: 15 * MINUTE_MS,
  /** How long the code with which a browser comes back from a sign-in can be swapped for a token. */
  signInCodeMs: 2 * MINUTE_MS,
  /** How long Paddock waits for a reply of the identity provider. */
  identityProviderMs: 15 * SECOND_MS,
  /** How far a token's `lastUsedAt` may lag behind. */
  tokenUseMs: MINUTE_MS,
} as const;

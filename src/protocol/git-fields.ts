import * as z from "zod";
import { messageOf } from "./errors.ts";
import { atMostBytes, systemText } from "./fields.ts";
import { limits } from "./limits/index.ts";
import { repositoryUrl } from "./repository-url.ts";

export const url = z
  .string()
  .max(limits.gitNameChars)
  .transform((pasted, context) => {
    try {
      return repositoryUrl(pasted);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  })
  .describe("`owner/repo` on GitHub, or an https or `git@host:` URL. It may hold no token.");

export const gitName = z.string().trim().min(1).max(limits.gitNameChars);
/** git would take any of these for the end of a name or an address. */
const identityPart = gitName.pipe(systemText).refine((text) => !/[<>\n]/.test(text), "may hold no <, > or line break");
/** Who wrote a commit, or made it. */
export const gitIdentity = z.strictObject({ name: identityPart, email: identityPart });
export type GitIdentity = z.output<typeof gitIdentity>;

/** Drops the characters that git forbids from an identity that was not validated, such as an identity provider's. */
export function bareIdentity({ name, email }: GitIdentity): GitIdentity {
  const bare = (text: string): string => text.replaceAll(/[<>\p{Cc}]/gu, "").trim();
  return { name: bare(name), email: bare(email) };
}

export const ref = gitName.refine(
  (text) => !/^[-+]|[\p{Cc} ~^:?*[\\]|\.\.|@\{/u.test(text),
  "is not a name that git allows",
);
export const revision = gitName.refine((text) => !/^-|\p{Cc}/u.test(text), "is not a revision that git allows");
export const gitMessage = systemText.check(atMostBytes(limits.gitMessageBytes, String));
export const objectId = z.string().regex(/^[\da-f]{40}([\da-f]{24})?$/);

const reviewer = gitName.regex(/^@?[\w-]+(\/[\w.-]+|\[bot\])?$/, "is not a login or an org/team");
export const reviewers = z
  .array(reviewer)
  .max(limits.pullRequestNames)
  .describe("Who is asked to review the pull request: logins, and teams as `org/team`.");
export const pullRequestLabels = z
  .array(gitName)
  .max(limits.pullRequestNames)
  .describe("Labels to add to the pull request.");

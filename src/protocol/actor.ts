import * as z from "zod";

/** What stands for the admin token, which has no id. */
export const ADMIN_TOKEN = "admin";

/** Who did something. Empty where Paddock did it by itself, as when a sandbox's lifetime ends. */
export const actor = z
  .object({
    person: z.string().optional().describe("An email address, or `github:<login>` for a request made on GitHub."),
    personName: z.string().optional(),
    token: z.string().optional().describe(`The token's id, or \`${ADMIN_TOKEN}\` for the admin token.`),
    tokenName: z.string().optional(),
    binding: z.literal(true).optional().describe("It was another Worker, through a service binding."),
    automation: z.string().optional().describe("The automation that a trigger ran."),
  })
  .meta({ id: "Actor" });
export type Actor = z.infer<typeof actor>;

/** An actor in a word or two, for a list. */
export function actorName({ person, automation, tokenName, token, binding }: Actor): string {
  if (token === ADMIN_TOKEN) return "admin token";
  return person ?? automation ?? tokenName ?? token ?? (binding ? "service binding" : "Paddock");
}

/** Equal for two actors if they are the same one: a person is, whichever of their tokens they use. */
export function identityOf({ person, automation, token, binding }: Actor): string {
  if (person !== undefined) return `person ${person}`;
  if (automation !== undefined) return `automation ${automation}`;
  return token === undefined ? (binding ? "binding" : "paddock") : `token ${token}`;
}

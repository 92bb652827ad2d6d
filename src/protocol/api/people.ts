import * as z from "zod";
import { name, nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import { role } from "../roles.ts";
import type { Routes } from "../route.ts";

export const GROUP_PREFIX = "group:";

/** Only ASCII. Beyond it, two people's addresses could become the same text in lower case. */
export const emailAddress = z
  .email({ pattern: z.regexes.html5Email, error: "must be an email address" })
  .max(limits.nameChars)
  .toLowerCase();

export function kindOf(who: string): "address" | "domain" | "group" {
  return who.startsWith(GROUP_PREFIX) ? "group" : who.startsWith("@") ? "domain" : "address";
}

function isWellFormed(who: string): boolean {
  const kind = kindOf(who);
  if (kind === "group") return /^\S/.test(who.slice(GROUP_PREFIX.length));
  // A pattern such as `*@example.com` is a valid address, and would admit nobody.
  return !who.includes("*") && emailAddress.safeParse(kind === "domain" ? `someone${who}` : who).success;
}

const WHO = `an address such as ann@example.com, a domain such as @example.com, or a group such as ${GROUP_PREFIX}developers`;

const who = name
  .trim()
  .refine(isWellFormed, `must be ${WHO}`)
  .overwrite((text) => (kindOf(text) === "group" ? text : text.toLowerCase()))
  .describe(`It is ${WHO}.`);

const person = z
  .object({
    who: z.string().describe(`It is ${WHO}.`),
    role: role.nullable().describe("It is null for someone who was removed, and whom a domain or group would admit."),
    through: z
      .string()
      .optional()
      .describe("Where the role comes from, if it was not set for this address: a domain, a group, or `token`."),
    name: z.string().optional().describe("What the identity provider calls them."),
    signedInAt: timestamp.optional(),
  })
  .meta({ id: "Person" });
export type Person = z.infer<typeof person>;

export const peopleRoutes = {
  listPeople: {
    method: "GET",
    path: "/v1/people",
    summary: "List who belongs to the owner",
    input: z.strictObject(paging),
    output: page(person),
  },
  putPerson: {
    method: "PUT",
    path: "/v1/people/{who}",
    summary: "Give an address, a domain or a group a role. Tokens that are stronger than a lowered role end",
    input: z.strictObject({ who, role }),
    output: person,
  },
  removePerson: {
    method: "DELETE",
    path: "/v1/people/{who}",
    summary: "Remove an address, a domain or a group, and end the tokens of those who no longer belong",
    input: z.strictObject({ who }),
    output: nothing,
  },
} as const satisfies Routes;

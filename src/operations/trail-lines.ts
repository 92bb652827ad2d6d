import type { Settings } from "../protocol/api/sandboxes.ts";
import { describeBudget } from "../protocol/cost.ts";

/** What a call's entry in the trail says. It must hold no secret, prompt or file content. */
export interface Line {
  readonly summary: string;
  /** The task that the call made, or is about. The path `/v1/tasks/{id}` says so by itself. */
  readonly task?: string | undefined;
  /** The sandbox that the call made, or has named. */
  readonly sandbox?: { readonly id: string; readonly name: string } | undefined;
  /** Whose trail it belongs in, where the admin token acts for another owner. */
  readonly owner?: string | undefined;
}

/** The texts that are never secret. Numbers and switches are not either. */
const SHOWN = /^(name|image|instance|from|sandbox|agent|model|approvals|deliver|branch|person|role)$/;

/** `action`, and then the fields that were given: by name, and with their values where those are safe to keep. */
export function withFields(action: string, fields: object): string {
  const { egress, budget, env, repo, ...others }: Partial<Settings> & { repo?: { url: string } } = fields;
  const parts = [
    budget !== undefined && `budget ${budget ? describeBudget(budget) : "none"}`,
    repo && `repo ${repo.url}`,
    ...Object.entries<unknown>(others).map(([field, value]) => {
      const isShown = typeof value === "string" ? SHOWN.test(field) : typeof value !== "object";
      return value !== undefined && (isShown ? `${field} ${value}` : field);
    }),
    // Lists go last, so that a long one pushes nothing else out.
    egress?.allow && `allow ${listed(egress.allow)}`,
    egress?.rules && `rules ${listed(egress.rules)}`,
    egress && !egress.allow && !egress.rules && "egress",
    env && `env ${listed(Object.keys(env))}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${action}: ${parts.join("; ")}` : action;
}

/** The widest come first, so that cutting a long summary hides none of them. */
export function listed(names: readonly string[] = []): string {
  return names.toSorted().join(", ") || "none";
}

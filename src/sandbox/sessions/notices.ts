import type { Rollback } from "../../protocol/api/sandboxes.ts";

interface Circumstances {
  readonly mode: "build" | "plan";
  /** A rollback that the agent has not been told of. */
  readonly rollback: Rollback | undefined;
  readonly fromRepository: string | undefined;
  readonly fromEnvironment?: string | undefined;
  /** The sandbox's note, if the agent was last given another. */
  readonly newNote?: string | undefined;
}

const PLANNING =
  "This turn is for planning. The workspace is read-only until the turn ends, so look at it, change nothing, and answer with your plan.";

/** Puts what the agent should know ahead of the prompt. The transcript has the prompt alone. */
export function withNotices(
  prompt: string,
  { mode, rollback, fromRepository, fromEnvironment, newNote }: Circumstances,
): string {
  const notices = [
    rollback &&
      `The workspace went back to how it was at ${rollback.to}, because ${rollback.cause}. Changes made since then are gone, so check the files before you rely on earlier work.`,
    fromRepository,
    fromEnvironment,
    newNote && `The sandbox has changed since your last turn. This replaces what you were told of it.\n${newNote}`,
    mode === "plan" && PLANNING,
  ].filter(Boolean);
  return notices.length === 0 ? prompt : `<sandbox-notice>\n${notices.join("\n\n")}\n</sandbox-notice>\n\n${prompt}`;
}

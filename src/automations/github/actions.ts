import type { Actor } from "../../protocol/actor.ts";
import type { Creation } from "../work.ts";
import type { Place } from "./comments.ts";
import type { Reply, Thread } from "./threads.ts";

/** What a delivery calls for. It is stored before it is done, so that every attempt makes the very same calls. */
export type Action =
  | { readonly do: "ignore"; readonly reason: string }
  | { readonly do: "refuse"; readonly place: Place; readonly actor: Actor; readonly reason: string }
  | { readonly do: "close"; readonly tasks: readonly string[] }
  | { readonly do: "say"; readonly place: Place; readonly task: string; readonly key: string; readonly text: string }
  | {
      readonly do: "start";
      readonly place: Place;
      readonly actor: Actor;
      readonly automation: string;
      readonly creation: Creation;
      readonly thread: Pick<Thread, "isFork" | "commentsSentUntil">;
    }
  | {
      readonly do: "follow up";
      readonly place: Place;
      readonly actor?: Actor;
      readonly automation: string | undefined;
      readonly task: string;
      readonly prompt: string;
      /** Absent where the status comment is the answer. */
      readonly replyTo: Reply["to"] | undefined;
      readonly thread: Pick<Partial<Thread>, "commentsSentUntil" | "failedCommits">;
    };

export function ignore(reason: string): Action {
  return { do: "ignore", reason };
}

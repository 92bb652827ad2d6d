import { useMutation } from "@tanstack/preact-query";
import { useRef } from "preact/hooks";
import { randomId } from "../../protocol/ids.ts";
import { signOutIfRefused } from "./account.ts";
import { isRefusal, isUnanswered } from "./connection.ts";
import { refresh } from "./query.ts";

const RETRIES = 3;

/** It is run again if no answer comes, so it must be safe to repeat: pass the key to each call that takes one. */
export type Work = (idempotencyKey: string) => Promise<unknown>;

export interface Action {
  readonly busy: boolean;
  readonly error: unknown;
  /** Does nothing while the last work is still going. */
  run(work: Work): void;
  dismissError(): void;
}

/** Something that the user sets going, and how it stands. The page is read again after it. */
export function useAction(): Action {
  const state = useRef({ key: randomId(), busy: false }).current;
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: (work: Work) => work(state.key),
    retry: (failures, error) => isUnanswered(error) && failures < RETRIES,
    onSettled(_result, error) {
      // After any other failure the work may have been done, so the user's next try is the same call.
      if (!error || isRefusal(error)) state.key = randomId();
      state.busy = false;
      signOutIfRefused(error);
      refresh();
    },
  });
  function run(work: Work): void {
    if (state.busy) return;
    state.busy = true;
    mutate(work);
  }
  return { busy: isPending, error: error ?? undefined, run, dismissError: reset };
}

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { SandboxClient } from "../../client/client.ts";
import type { SandboxDetails } from "../../protocol/api/sandboxes.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import type { Progress } from "../state/feed.ts";

interface OpenSandbox {
  readonly sandbox: SandboxClient;
  readonly record: SandboxDetails;
  readonly sessions: Session[];
  /** The one in view. */
  readonly session: Session | undefined;
  readonly progress: Progress;
}

export const SandboxContext = createContext<OpenSandbox | undefined>(undefined);

export function useSandbox(): OpenSandbox {
  const open = useContext(SandboxContext);
  if (!open) throw new Error("This belongs on a sandbox's page.");
  return open;
}

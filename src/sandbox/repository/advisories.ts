import type { Advisory, Checkout, Install } from "../../protocol/api/repository.ts";
import { quoted } from "../../protocol/untrusted-output.ts";

/** Whoever reads the sandbox's record, a command's result, or the start of a turn. */
type Reader = "owner" | "command" | "agent";
type InstallKind = Exclude<Advisory["kind"], "lfs_missing">;

const KINDS: Partial<Record<Install["status"], InstallKind>> = {
  pending: "installing",
  running: "installing",
  failed: "install_failed",
  none: "not_installed",
};

const ADVICE: Record<InstallKind, Record<Reader, string>> = {
  installing: {
    owner: "Turns wait for it, and commands do not. POST …/install with wait: true replies when it has ended.",
    command: "This command did not wait, so a missing module may be no fault of the code. Run it again afterwards.",
    agent: "Expect missing modules until it is, and do not start a second install beside it.",
  },
  install_failed: {
    owner: "Read its process's logs, and POST …/install to try again.",
    command: "Packages may be missing or incomplete, even if their folder is there.",
    agent:
      "Packages may be missing or incomplete, even if their folder is there. If the task needs them, find the cause " +
      "and install them. If you cannot, say so in your answer, and do not report checks that could not run as passed.",
  },
  not_installed: {
    owner: "If it needs some, POST …/install with a command.",
    command: "If this command needs some, install them first.",
    agent: "If the task needs some, install them yourself.",
  },
};

function factOf(kind: InstallKind, path: string, { command, reason, incomplete }: Install): string {
  if (incomplete) return `The install of dependencies in ${path} is incomplete: ${reason}.`;
  if (kind === "installing") return `The install of dependencies in ${path} is not finished yet.`;
  if (kind === "not_installed") return `No dependencies were installed in ${path}: ${reason}.`;
  return `The install of dependencies in ${path} failed${command ? ` (\`${command}\`)` : ""}: ${reason}.`;
}

export function advisoriesFor(reader: Reader, checkouts: readonly Checkout[]): Advisory[] {
  return checkouts.flatMap((checkout) => [...aboutInstall(reader, checkout), ...aboutLfs(reader, checkout)]);
}

function aboutInstall(reader: Reader, { path, install, session }: Checkout): Advisory[] {
  const kind = install && KINDS[install.incomplete ? "failed" : install.status];
  // Of a worktree this would only repeat what its checkout says.
  if (!kind || (kind === "not_installed" && session && reader !== "agent")) return [];
  const { untrustedOutput } = install;
  const message = `${factOf(kind, path, install)} ${ADVICE[kind][reader]}`;
  return [{ kind, path, message, ...(untrustedOutput && { untrustedOutput }) }];
}

function aboutLfs(reader: Reader, { path, lfsFailure }: Checkout): Advisory[] {
  if (!lfsFailure || reader === "command") return [];
  const message = `The clone in ${path} left some files as Git LFS pointers. To try again, run git lfs pull there.`;
  return [{ kind: "lfs_missing", path, message, untrustedOutput: lfsFailure }];
}

/** What an agent is told ahead of its turn, if anything. */
export function briefing(checkouts: readonly Checkout[]): string | undefined {
  const notes = advisoriesFor("agent", checkouts).map(({ message, untrustedOutput }) =>
    untrustedOutput ? `${message}\n${quoted(untrustedOutput)}` : message,
  );
  return notes.join("\n\n") || undefined;
}

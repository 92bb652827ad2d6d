import { randomUUID } from "node:crypto";
import { readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { despiteRateLimits, rateLimitMs } from "../../../src/protocol/rate-limit.ts";
import { repositoryUrlIfAny } from "../../../src/protocol/repository-url.ts";
import { type Attempt, type Git, gitFailure, whatGitSaid } from "./git.ts";

export interface Remote {
  /** The spelling that its host answers to. */
  readonly address: string;
  /** Both are absent if the repository is empty. */
  readonly defaultBranch: string | undefined;
  readonly defaultTip: string | undefined;
}

interface HttpReply {
  readonly status: number;
  readonly headers: { get(name: string): string | null };
}

/** Asks a repository for its default branch, which also shows that this sandbox may read it. */
export async function reach(git: Git, url: string): Promise<Remote> {
  const failures: PaddockError[] = [];
  // Some hosts answer only with the suffix, and some only without.
  for (const address of [`${url}.git`, url]) {
    const attempt = await exchange(git, url, ["ls-remote", "--symref", address, "HEAD"]);
    if (attempt.ok) {
      const defaultBranch = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(attempt.stdout)?.[1];
      return { address, defaultBranch, defaultTip: /^(\w+)\tHEAD$/m.exec(attempt.stdout)?.[1] };
    }
    failures.push(remoteFailure(url, attempt));
    if (failures.at(-1)?.code !== "repository_not_found") break;
  }
  throw failures[0];
}

/** Runs a git command that talks to `url`. It waits out a rate limit, and throws if it fails because the repository has moved. */
export async function exchange(git: Git, url: string, args: readonly string[]): Promise<Attempt> {
  const { attempt, replies } = await despiteRateLimits(new URL(url).host, async () => {
    const { attempt, replies } = await traced(git, args);
    const last = attempt.ok ? undefined : replies.at(-1);
    return { attempt, replies, waitMs: last && rateLimitMs({ ...last, text: attempt.stderr }) };
  });
  const moved = replies.map((reply) => newAddress(url, reply)).findLast((address) => address !== undefined);
  if (attempt.ok || !moved) return attempt;
  const way = "The token is used only for repositories that the owner names, so give the new URL.";
  throw new PaddockError("repository_moved", `${url} was renamed or moved, and is now ${moved}. ${way}`);
}

/** git prints neither a redirect's target nor a rate limit's end, but its trace has every reply's headers. */
async function traced(git: Git, args: readonly string[]): Promise<{ attempt: Attempt; replies: HttpReply[] }> {
  const file = join(tmpdir(), `paddock-${randomUUID()}.trace`);
  try {
    const env = { GIT_TRACE_CURL: file, GIT_TRACE_CURL_NO_DATA: "1" };
    const attempt = await git.with({ env }).attempt(args);
    const trace = await readFile(file, { encoding: "utf8", flag: "a+" });
    const replies = trace.split(/<= Recv header: HTTP\/\S+ /).slice(1);
    return { attempt, replies: replies.map(parseReply) };
  } finally {
    await rm(file, { force: true });
  }
}

function parseReply(trace: string): HttpReply {
  const get = (name: string): string | null =>
    new RegExp(`<= Recv header: ${name}: (.*)`, "i").exec(trace)?.[1] ?? null;
  return { status: Number.parseInt(trace, 10), headers: { get } };
}

function newAddress(url: string, { status, headers }: HttpReply): string | undefined {
  const target = [301, 308].includes(status) ? URL.parse(headers.get("location") ?? "", url) : null;
  const path = target && /^(.+)\/info\/refs$/.exec(target.pathname)?.[1];
  const address = path ? repositoryUrlIfAny(`${target.origin}${path}`) : undefined;
  return address === url ? undefined : address;
}

/** Says whether it was the sandbox's rules, the credential, the name or something else. */
export function remoteFailure(url: string, attempt: Attempt): PaddockError {
  const explained = (code: PaddockError["code"], cause: string): PaddockError =>
    new PaddockError(code, `${cause} ${whatGitSaid(attempt)}`);
  const output = attempt.stdout + attempt.stderr;
  if (/^remote: .*(Paddock|[Tt]his sandbox|egress rule)|\[remote rejected\] \(Paddock:/m.test(output)) {
    return explained("egress_denied", `The sandbox's egress rules refused a request to ${url}.`);
  }
  if (/could not read (Username|Password)|Authentication failed|returned error: 40[13]/.test(output)) {
    return explained(
      "credential_refused",
      `${url} wants a credential, and was sent none or refused it. Store a token that may use it in the host's ` +
        "egress rule. Some hosts also answer so when there is no such repository.",
    );
  }
  if (
    /repository '.*' not found|returned error: 404|not appear to be a git repository|is this a git repository/.test(
      output,
    )
  ) {
    return explained(
      "repository_not_found",
      `There is no repository ${url}. Check its name. Some hosts also answer so when the token may not see it.`,
    );
  }
  return gitFailure(`The exchange with ${url} failed`, attempt);
}

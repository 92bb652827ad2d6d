import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { SHIELD } from "../shield.ts";
import { releaseLock } from "./locks.ts";

const QUOTED_CHARS = 2000;

/** Only root can write here. The sandbox's own PATH leads to the agent's home first, and may lead anywhere. */
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
const IS_SHIELDED = process.getgid?.() === SHIELD.gid;
/** Not `TMPDIR`, which the sandbox may have put inside the checkout. */
export const TEMPORARY = IS_SHIELDED ? SHIELD.folder : "/tmp";

const PROGRAM =
  SYSTEM_PATH.split(":")
    .map((folder) => join(folder, "git"))
    .find((path) => existsSync(path)) ?? "git";

/** All other `GIT_` variables of the sandbox would point git elsewhere, or change how it reads and answers us. */
const PASSED_ON = /^(?!GIT_)|^GIT_(SSL_|HTTP_|PROXY_|LFS_|CONFIG_|AUTHOR_|COMMITTER_|ASKPASS)/;
const VARIABLES = {
  // Errors are told apart by their English words.
  LC_ALL: "C.UTF-8",
  LANGUAGE: "",
  GIT_TERMINAL_PROMPT: "0",
  // Neither a checkout nor a push may fail with the LFS server.
  GIT_LFS_SKIP_SMUDGE: "1",
  GIT_LFS_SKIP_PUSH: "1",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "/dev/null/none",
  // In a partial clone, reading a missing object would run whatever the repository's settings name.
  ...(IS_SHIELDED && { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" }),
};
const ISOLATED = { PATH: SYSTEM_PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };
const SETTINGS = {
  "maintenance.auto": "false",
  "core.fsmonitor": "false",
  // A checkout that these had changed would differ from its commit from the start.
  "core.autocrlf": "false",
  "core.eol": "lf",
  "core.symlinks": "true",
  "core.attributesFile": "/dev/null",
};

interface Options {
  readonly env?: Readonly<Record<string, string>>;
  /** Wins over the repository's own. */
  readonly config?: Readonly<Record<string, string>>;
  /** Leaves git none of the sandbox's variables, and so no home folder to find settings in. */
  readonly isolated?: boolean;
  /** Of its input and output. `latin1` keeps every byte. */
  readonly encoding?: "utf8" | "latin1";
}

interface Streams {
  /** Text, or a file's descriptor. */
  readonly stdin?: string | number;
  readonly stdout?: number;
}

export interface Attempt {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** git, in one folder. */
export class Git {
  readonly folder: string;
  readonly #options: Options;

  constructor(folder: string, options: Options = {}) {
    this.folder = folder;
    this.#options = options;
  }

  with(more: Options, folder = this.folder): Git {
    const { env, config } = this.#options;
    const merged = { env: { ...env, ...more.env }, config: { ...config, ...more.config } };
    return new Git(folder, { ...this.#options, ...more, ...merged });
  }

  withoutHooks(): Git {
    return this.with({ config: { "core.hooksPath": "/dev/null" } });
  }

  /** True if `path` is the top of a repository of its own. */
  holdsRepository(path: string): boolean {
    return existsSync(join(this.folder, path, ".git"));
  }

  /** Runs it again if it failed on a lock that a killed git had left. */
  async attempt(args: readonly string[], streams: Streams = {}): Promise<Attempt> {
    const released = new Set<string>();
    for (;;) {
      const attempt = await this.#spawn(args, streams);
      const lock = attempt.ok ? undefined : await releaseLock(this.folder, attempt.stderr);
      if (lock === undefined || released.has(lock)) return attempt;
      released.add(lock);
    }
  }

  async #spawn(args: readonly string[], { stdin = "", stdout }: Streams): Promise<Attempt> {
    const { isolated, env, config, encoding = "utf8" } = this.#options;
    const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)));
    const settings = Object.entries({ ...SETTINGS, ...config }).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
    const child = spawn(PROGRAM, ["-C", this.folder, ...settings, ...args], {
      env: { ...(isolated ? ISOLATED : inherited), ...VARIABLES, ...env },
      stdio: [typeof stdin === "number" ? stdin : "pipe", stdout ?? "pipe", "pipe"],
    });
    // git need not read its input: its exit code says whether that mattered.
    child.stdin?.on("error", () => child.stdin?.destroy()).end(stdin, encoding);
    const [[code, signal], out = "", stderr = ""] = await Promise.all([
      once(child, "close"),
      ...[child.stdout, child.stderr].map(async (stream) => (stream ? (await buffer(stream)).toString(encoding) : "")),
    ]);
    // Some callers take a failure for "there is none", and killing git must not pass for that.
    if (signal) throw new PaddockError("git_failed", `git ${args[0]} was ended by ${signal}.`);
    return { ok: code === 0, stdout: out, stderr };
  }

  /** Its output without the last newline. Throws if it fails. */
  async run(args: readonly string[], streams?: Streams): Promise<string> {
    const attempt = await this.attempt(args, streams);
    if (!attempt.ok) throw gitFailure(`git ${args[0]} failed in ${this.folder}`, attempt);
    return attempt.stdout.replace(/\n$/, "");
  }

  /** For a question that git answers by failing if there is no such thing. */
  async find(args: readonly string[]): Promise<string | undefined> {
    const { ok, stdout } = await this.attempt(args);
    return ok ? stdout.replace(/\n$/, "") : undefined;
  }

  /** The entries that a command prints with `-z`. */
  async list(args: readonly string[], streams?: Streams): Promise<string[]> {
    return (await this.run(args, streams)).split("\0").slice(0, -1);
  }

  commitOf(revision: string): Promise<string | undefined> {
    return this.find(["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`]);
  }

  async branch(): Promise<string | undefined> {
    return (await this.find(["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
  }

  /** Where git keeps `name`, which differs in worktrees and submodules. */
  pathOf(name: string): Promise<string> {
    return this.run(["rev-parse", "--path-format=absolute", "--git-path", name]);
  }
}

export async function withFile<T>(path: string, flags: string, work: (descriptor: number) => Promise<T>): Promise<T> {
  const file = await open(path, flags, 0o600);
  return work(file.fd).finally(() => file.close());
}

export function whatGitSaid({ stdout, stderr }: Attempt): string {
  return `git said: ${`${stdout}${stderr}`.trim().slice(-QUOTED_CHARS)}`;
}

export function gitFailure(what: string, attempt: Attempt): PaddockError {
  const code = attempt.stderr.includes("No space left on device") ? "disk_full" : "git_failed";
  return new PaddockError(code, `${what}. ${whatGitSaid(attempt)}`);
}

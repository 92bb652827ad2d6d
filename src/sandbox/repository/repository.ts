import { Mutex } from "async-mutex";
import type { PushAttempt } from "../../policy/push-rules.ts";
import type { DiffFileRequest } from "../../protocol/api/diff-files.ts";
import type {
  CommitRequest,
  CommitResult,
  Comparison,
  DiffRequest,
  FetchRequest,
  FetchResult,
  GitStatus,
  MergeRequest,
  MergeResult,
  PatchTarget,
  Pushed,
  PushRequest,
  RevisedList,
} from "../../protocol/api/git.ts";
import type {
  Advisory,
  Checkout,
  CheckoutAddition,
  CheckoutRegistration,
  Install,
  InstallRequest,
  RepositorySource,
} from "../../protocol/api/repository.ts";
import type { Place } from "../../protocol/daemon/repository.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { Services } from "../services.ts";
import { advisoriesFor, briefing } from "./advisories.ts";
import { Checkouts, worktreeAround } from "./checkouts.ts";
import { Clones } from "./clones.ts";
import { Diffs, type Reader } from "./diffs.ts";
import { Edits } from "./edits.ts";
import type { CheckoutEnvironment } from "./environment.ts";
import { followDisk } from "./follow-disk.ts";
import { GitTool } from "./git-tool.ts";
import { type InstallProcesses, Installs } from "./installs.ts";
import { NewCheckouts } from "./new-checkouts.ts";
import { provision } from "./provision.ts";
import { type PushableCheckout, Pushes } from "./pushes/pushes.ts";
import { noteSetUp } from "./set-up.ts";
import { WarmStarts } from "./warm-starts.ts";
import { Worktrees } from "./worktrees.ts";

type Needs = Omit<Services, "exports"> & {
  readonly processes: InstallProcesses;
  readonly environment: CheckoutEnvironment;
};

/** A sandbox's checkouts: how they are made, what is installed in them, and what comes back out. */
export class Repository {
  readonly #needs: Needs;
  readonly #checkouts: Checkouts;
  readonly #clones = new Clones();
  readonly #diffs: Diffs;
  readonly #installs: Installs;
  readonly #newCheckouts: NewCheckouts;
  readonly #provision: (source: RepositorySource) => Promise<void>;
  readonly #pushes: Pushes;
  readonly #worktrees: Worktrees;
  readonly #making = new Mutex();
  readonly #edits: Edits;

  constructor(needs: Needs) {
    const { machine, record } = needs;
    const checkouts = new Checkouts(needs);
    const warmStarts = new WarmStarts({ ...needs, checkouts });
    const installs = new Installs({
      ...needs,
      checkouts,
      afterInstall: async (entry) => {
        // Whoever makes the checkout waits for this install, goes on with the environment, and then saves.
        if (needs.environment.waitsForInstall() && this.#making.isLocked()) return;
        // A quick install can end before the call that started it has offered its disk.
        if (entry.checkout.warmStart !== undefined) await this.#making.waitForUnlock();
        if (!(await warmStarts.leave(entry))) await machine.saveSoon();
      },
    });
    this.#needs = needs;
    this.#checkouts = checkouts;
    this.#installs = installs;
    this.#newCheckouts = new NewCheckouts({ ...needs, checkouts, clones: this.#clones, installs });
    this.#provision = (source) =>
      provision({ ...needs, checkouts, clones: this.#clones, installs, warmStarts }, source);
    this.#worktrees = new Worktrees({ ...needs, checkouts, installs });
    this.#diffs = new Diffs({ ...needs, checkouts });
    this.#pushes = new Pushes({ ...needs, checkouts, worktrees: this.#worktrees });
    this.#edits = new Edits({ ...needs, checkouts });
    followDisk({ ...needs, checkouts, installs });
    record.describeWith(() => ({ checkouts: this.list(), advisories: advisoriesFor("owner", this.list()) }));
  }

  list(): Checkout[] {
    return this.#checkouts.list();
  }

  /** The repositories that the git guard may add a token for. A worktree adds none to its checkout's. */
  remotes(): { url: string; push: boolean }[] {
    const granted = this.list().filter(({ session }) => session === undefined);
    const readable = [...granted.flatMap((each) => each.readable), ...this.#clones.remotes()];
    return [
      ...granted.flatMap(({ url }) => (url ? [{ url, push: true }] : [])),
      ...readable.map((url) => ({ url, push: false })),
    ];
  }

  goModules(): string[] {
    return this.#checkouts.entries().flatMap(({ goModules = [] }) => goModules);
  }

  provision(source: RepositorySource): Promise<void> {
    return this.#making.runExclusive(() => this.#provision(source));
  }

  async add(addition: CheckoutAddition): Promise<Checkout> {
    await this.#making.runExclusive(() => this.#newCheckouts.add(addition));
    return this.#checkouts.require(addition.path).checkout;
  }

  async register(registration: CheckoutRegistration): Promise<Checkout> {
    await this.#making.runExclusive(() => this.#newCheckouts.register(registration));
    return this.#checkouts.require(registration.path).checkout;
  }

  /** Gives a session a worktree of the checkout around `cwd`, and returns the same folder in that. */
  createWorktree(session: string, cwd: string): Promise<string> {
    return this.#making.runExclusive(async () => {
      await this.#newCheckouts.discover(cwd);
      return this.#worktrees.create(session, cwd);
    });
  }

  remove(path: string): void {
    if (!this.#checkouts.at(path)) throw new PaddockError("not_found", `There is no checkout at ${path}.`);
    this.#checkouts.remove(path, "a caller removed it");
    this.#checkouts.ignore(path);
    this.#installs.wakeWaiters();
  }

  async install({ path: folder, command, force, unlessTurnedOff, wait }: InstallRequest): Promise<Install> {
    const { path } = this.#checkouts.require(this.#place(folder).path).checkout;
    // Lets a start that is under way get far enough to be seen.
    await this.#installs.start(path);
    const { checkout, installChoice, finished } = this.#checkouts.require(path);
    if (unlessTurnedOff && installChoice === false) return checkout.install ?? { status: "none" };
    if (checkout.install?.status !== "running") {
      // A task asks with `unlessTurnedOff` before each check, and must not repeat the whole install for a stray folder.
      const isRedone = force || (finished?.gap && !unlessTurnedOff);
      const changes = { installChoice: command ?? (installChoice || true), finished: isRedone ? undefined : finished };
      this.#installs.record(path, { status: "pending" }, { ...changes, attempts: 0 });
    } else if (command !== undefined && command !== installChoice) {
      const way = `Wait for it, or kill its process ${checkout.install.process}.`;
      throw new PaddockError("conflict", `Another install is running in ${path}. ${way}`);
    }
    await (wait ? this.#installs.finish(path) : this.#installs.start(path));
    const install = this.#checkouts.at(path)?.checkout.install;
    if (install) return install;
    throw new PaddockError("not_found", `The checkout at ${path} has been removed.`);
  }

  diff(request: DiffRequest, reader: Reader): Promise<Response> {
    return this.#diffs.patch({ ...request, path: this.#place(request.path).path }, reader);
  }

  diffFiles(comparison: Comparison, reader: Reader): Promise<RevisedList> {
    return this.#diffs.files({ ...comparison, path: this.#place(comparison.path).path }, reader);
  }

  diffFile(request: Comparison & DiffFileRequest, reader: Reader): Promise<Response> {
    return this.#diffs.file({ ...request, path: this.#place(request.path).path }, reader);
  }

  status(comparison: Comparison, reader: Reader): Promise<GitStatus> {
    return this.#diffs.status({ ...comparison, path: this.#place(comparison.path).path }, reader);
  }

  commit({ path, ...request }: CommitRequest): Promise<CommitResult> {
    return this.#edits.commit(this.#place(path), request);
  }

  /** Applies a patch. It comes as a request, so that its bytes pass through without being looked at. */
  async fetch(upload: Request): Promise<Response> {
    const { path, ...target }: PatchTarget = JSON.parse(decodeURIComponent(new URL(upload.url).search.slice(1)));
    await this.#edits.applyPatch(this.#place(path), target, upload);
    return new Response(null, { status: 204 });
  }

  fetchBranch({ path, ...request }: FetchRequest): Promise<FetchResult> {
    return this.#edits.fetchBranch(this.#place(path), request);
  }

  merge({ path, ...request }: MergeRequest): Promise<MergeResult> {
    return this.#edits.merge(this.#place(path), request);
  }

  /** The checkout around `path`, which must have somewhere to push to. */
  pushable(path: string | undefined): PushableCheckout {
    const { checkout } = this.#checkouts.require(this.#place(path).path);
    if (checkout.url) return { ...checkout, url: checkout.url };
    throw new PaddockError("conflict", `${checkout.path} has no remote. Register it as a checkout with a url.`);
  }

  push(request: PushRequest, caller: { byOwner: boolean }): Promise<Pushed> {
    return this.#pushes.push(this.pushable(request.path), request, caller);
  }

  pullRequestTemplate(path: string | undefined): Promise<string | null> {
    return this.#pushes.pullRequestTemplate(this.pushable(path));
  }

  judgePush(attempt: PushAttempt): Promise<(string | undefined)[]> {
    return this.#pushes.judge(attempt);
  }

  /** Waits for a running install, and returns what the agent should be told before its turn. */
  async beforeTurn(cwd: string, signal: AbortSignal): Promise<string | undefined> {
    const loss = worktreeAround(cwd) && (await this.#making.runExclusive(() => this.#worktrees.restore(cwd)));
    if (!this.#checkouts.around(cwd)) await this.#making.runExclusive(() => this.#newCheckouts.discover(cwd));
    const own = this.#checkouts.around(cwd)?.checkout.path;
    const concerns = ({ path, session }: Checkout): boolean => path === own || (!session && isWithin(path, cwd));
    await Promise.all(
      this.list()
        .filter(concerns)
        .map(({ path }) => this.#installs.finish(path, signal)),
    );
    return [loss, briefing(this.list().filter(concerns))].filter(Boolean).join("\n\n") || undefined;
  }

  /** Waits for the install of the checkout at `path`, if there is one. False if it has failed. */
  async finishInstall(path: string): Promise<boolean> {
    await this.#installs.finish(path);
    return this.#checkouts.at(path)?.checkout.install?.status !== "failed";
  }

  /** Keeps the files that `work` writes out of the diff, as an install's are. */
  async asSetUp(path: string, work: () => Promise<void>): Promise<void> {
    if (!this.#checkouts.at(path)) return work();
    const { machine } = this.#needs;
    await new GitTool(machine).call("planInstall", { ...this.#checkouts.place(path), command: "setup" });
    await work().finally(() => machine.use((daemon) => noteSetUp(daemon, this.#checkouts, path)));
  }

  /** What to add to a command's result. */
  commandAdvisories(): { advisories?: Advisory[] } {
    const advisories = advisoriesFor("command", this.list());
    return advisories.length > 0 ? { advisories } : {};
  }

  #place(path: string | undefined): Place {
    const folder = path ?? this.#needs.record.value.settings.cwd;
    // In the place of a lost worktree, the container would find the checkout around it.
    if (worktreeAround(folder)) this.#checkouts.require(folder);
    return this.#checkouts.place(folder);
  }
}

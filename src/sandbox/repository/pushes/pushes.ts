import { Mutex } from "async-mutex";
import { isPushTo } from "../../../policy/git-access.ts";
import { mayContinue, objectionTo, type PushAttempt, type RefUpdate } from "../../../policy/push-rules.ts";
import type { Pushed, PushRequest } from "../../../protocol/api/git.ts";
import type { Checkout } from "../../../protocol/api/repository.ts";
import { PaddockError } from "../../../protocol/errors.ts";
import type { Services } from "../../services.ts";
import type { Checkouts } from "../checkouts.ts";
import { GitTool } from "../git-tool.ts";
import type { Worktrees } from "../worktrees.ts";
import { type Consent, checkHistory } from "./history-check.ts";
import { OwnRefs } from "./own-refs.ts";

export type PushableCheckout = Checkout & { readonly url: string };

/** The one ref update that a caller's push lets through, while that call lasts. */
interface Permit extends Consent {
  readonly url: string;
  readonly ref: string;
  readonly commit: string;
  /** The owner chose the branch, so it need not be the sandbox's own. */
  readonly anyBranch: boolean;
  /** The owner named the branch that the checkout was cloned from, and did not ask for force. */
  readonly continues: boolean;
  /** Kept for the caller, since what git prints of it comes from the container. */
  refusal?: PaddockError;
}

type Needs = Pick<Services, "database" | "record" | "machine"> & {
  readonly checkouts: Checkouts;
  readonly worktrees: Worktrees;
};

/** Makes a caller's push, and decides for the git guard which ref updates may leave the sandbox. */
export class Pushes {
  readonly #needs: Needs;
  readonly #tool: GitTool;
  readonly #ownRefs: OwnRefs;
  /** In memory only, so that a reset of the object closes the guard. */
  readonly #permits = new Set<Permit>();
  /** One push at a time holds its objects in memory. */
  readonly #judging = new Mutex();

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#tool = new GitTool(needs.machine);
    this.#ownRefs = new OwnRefs(needs);
    needs.record.describeWith(() => this.#settings());
  }

  async push(checkout: PushableCheckout, request: PushRequest, { byOwner }: { byOwner: boolean }): Promise<Pushed> {
    const { path, url } = checkout;
    const { force, allowCiChanges, skipHooks } = request;
    const place = this.#needs.checkouts.place(path);
    const { current, uncommitted, ...plan } = await this.#tool.call("planPush", { ...place, commit: request.commit });
    const commit = request.commit ?? plan.commit;
    const named = request.branch?.replace(/^refs\/heads\//, "");
    const branch = named ?? this.#defaultBranch(checkout, current);
    const anyBranch = (byOwner && named !== undefined) || branch === branchAskedFor(checkout);
    const continues = byOwner && !force && named !== undefined && named === branchAskedFor(checkout);
    const permit: Permit = { url, ref: `refs/heads/${branch}`, commit, force, allowCiChanges, anyBranch, continues };
    this.#permits.add(permit);
    try {
      await this.#tool.call("push", { path, url, commit, branch, force, skipHooks });
    } catch (error) {
      throw permit.refusal ?? error;
    } finally {
      this.#permits.delete(permit);
    }
    return { branch, commit, uncommitted };
  }

  async pullRequestTemplate({ path, base }: PushableCheckout): Promise<string | null> {
    return base && this.#tool.call("pullRequestTemplate", { path, base });
  }

  /** For each update, why it may not go ahead, or undefined if it may. */
  judge(attempt: PushAttempt): Promise<(string | undefined)[]> {
    return this.#judging.runExclusive(async () => {
      const checkouts = this.#needs.checkouts
        .list()
        .filter((each): each is PushableCheckout => !each.session && !!each.url && isPushTo(attempt.url, each.url));
      const objections: (string | undefined)[] = [];
      for (const update of attempt.updates) objections.push(await this.#objectionTo(update, attempt, checkouts));
      return objections;
    });
  }

  async #objectionTo(
    update: RefUpdate,
    attempt: PushAttempt,
    checkouts: readonly PushableCheckout[],
  ): Promise<string | undefined> {
    const permit = [...this.#permits].findLast(
      ({ url, ref, commit }) => isPushTo(attempt.url, url) && ref === update.ref && commit === update.newId,
    );
    try {
      await this.#admit(update, attempt, checkouts, permit);
      return undefined;
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      if (permit) permit.refusal = error;
      return error.message;
    }
  }

  async #admit(
    update: RefUpdate,
    attempt: PushAttempt,
    checkouts: readonly PushableCheckout[],
    permit: Permit | undefined,
  ): Promise<void> {
    const settings = this.#settings();
    const { ref, oldId, newId } = update;
    const objection = objectionTo(update, attempt.policy);
    if (objection && !(permit?.continues && mayContinue(update, attempt)))
      throw new PaddockError("egress_denied", objection);
    const url = checkouts[0]?.url;
    if (!url || !(permit || settings.agentPush)) {
      const way = "Commit the work, and its caller can push it. The setting agentPush lets an agent push.";
      throw new PaddockError("egress_denied", `Only this sandbox's caller may push from it. ${way}`);
    }
    // The host applies an update only if the ref stands at `oldId`, so all that follows can rely on that.
    if (oldId !== attempt.remoteRefs.get(ref)) {
      throw new PaddockError("conflict", `${ref} moved while it was being pushed. Fetch it, and push again.`);
    }
    const isOwn = this.#ownRefs.includes(url, update);
    // A rule that names one branch outright shares it among its sandboxes, which may only add to it.
    const isShared = newId !== undefined && attempt.policy.branches.some((name) => ref === `refs/heads/${name}`);
    if (!isOwn && !isShared && !permit?.anyBranch) {
      const way = `Push to paddock/${this.#needs.record.value.id}, or name the branch in a push with the owner's token.`;
      throw new PaddockError("egress_denied", `${ref} is another sandbox's, or others have pushed to it. ${way}`);
    }
    const force = (permit?.force ?? true) && (isOwn || permit?.anyBranch === true);
    const allowCiChanges = permit?.allowCiChanges === true || settings.allowCiChanges;
    if (newId !== undefined && !(allowCiChanges && (force || oldId === undefined))) {
      await this.#checkHistory({ ...update, newId }, attempt, checkouts, { force, allowCiChanges });
    }
    if (isOwn) this.#ownRefs.remember(url, update);
  }

  async #checkHistory(
    update: RefUpdate & { readonly newId: string },
    attempt: PushAttempt,
    checkouts: readonly PushableCheckout[],
    consent: Consent,
  ): Promise<void> {
    for (const { path, url, base, branch } of checkouts) {
      const startTip = branch && attempt.remoteRefs.get(`refs/heads/${branch}`);
      const request = { path, url, base, startTip, oldId: update.oldId, newId: update.newId };
      const history = await this.#tool.pushHistory(request);
      if (history) return checkHistory({ ...attempt, ...consent, update, base, history });
    }
    const paths = checkouts.map(({ path }) => path).join(", ");
    throw new PaddockError("egress_denied", `${update.newId} is no commit of the checkout. Push from ${paths}.`);
  }

  #settings(): { agentPush: boolean; allowCiChanges: boolean } {
    const { agentPush = false, allowCiChanges = false } = this.#needs.record.value.settings;
    return { agentPush, allowCiChanges };
  }

  /** The agent chooses the current branch, and must not steer a caller's push onto another sandbox's. */
  #defaultBranch(checkout: Checkout, current: string | undefined): string {
    const isFree = current?.startsWith("paddock/") && !this.#ownRefs.isReserved(`refs/heads/${current}`);
    if (current && (isFree || (current.startsWith("paddock/") && current === branchAskedFor(checkout)))) return current;
    const { session } = checkout;
    const own = `paddock/${this.#needs.record.value.id}`;
    if (!session) return own;
    return this.#ownRefs.isOwnId(session) ? `paddock/${session}` : `${own}-${session}`;
  }
}

/** Unlike the checkout's `branch`, which the container reports, this comes from the owner. */
function branchAskedFor({ ref }: Checkout): string | undefined {
  return ref?.replace(/^(refs\/heads|origin)\//, "");
}

import type { ToolReply, ToolRequests, Verb } from "../../../src/protocol/daemon/repository.ts";
import { applyPatch } from "./apply.ts";
import { diff, status } from "./changes.ts";
import { locate } from "./checkouts.ts";
import { clone, discard } from "./clone.ts";
import { commit, planCommit } from "./commit.ts";
import { readEnvironment } from "./environment.ts";
import { fetchBranch } from "./fetch.ts";
import { noteSetUp, planInstall } from "./install.ts";
import { fetchLfs } from "./lfs.ts";
import { merge } from "./merge.ts";
import { pullRequestTemplate } from "./pull-request-template.ts";
import { planPush, push } from "./push.ts";
import { pushHistory } from "./push-history.ts";
import { register } from "./register.ts";
import { fetchSubmodule } from "./submodules.ts";
import { ensureWorktree } from "./worktrees.ts";

export const verbs: { [V in Verb]: (request: ToolRequests[V]) => Promise<ToolReply<V>> } = {
  clone,
  fetchSubmodule,
  fetchLfs,
  discard,
  register,
  locate,
  ensureWorktree,
  readEnvironment,
  planInstall,
  noteSetUp,
  status,
  diff,
  planCommit,
  commit,
  applyPatch,
  fetchBranch,
  merge,
  planPush,
  push,
  pushHistory,
  pullRequestTemplate,
};

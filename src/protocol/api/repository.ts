import * as z from "zod";
import { atMostBytes, id, nothing, systemText, timestamp, WORKSPACE, workspaceFolder } from "../fields.ts";
import { objectId, ref, revision, url } from "../git-fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";

const installCommand = systemText.trim().min(1).check(atMostBytes(limits.installCommandBytes, String));
const installChoice = z
  .union([z.boolean(), installCommand])
  .default(true)
  .describe("True to choose the install from the lockfile, false for none, or a command for bash.");
export type InstallChoice = z.output<typeof installChoice>;

const alsoRead = z
  .array(url)
  .max(limits.submodules)
  .default([])
  .describe("More repositories that the git token may fetch, such as private dependencies.");

const source = z.strictObject({
  url,
  ref: ref.optional().describe("A branch, a tag or a commit. The default branch, unless given."),
  submodules: z.boolean().default(true),
  alsoRead,
  install: installChoice,
});
export type Source = z.output<typeof source>;

export const repositorySource = source.extend({
  warmStart: z.boolean().default(true).describe("If false, it neither starts from an earlier install nor leaves one."),
  trusted: z
    .boolean()
    .default(true)
    .describe(
      "If false, as for a stranger's fork, its `paddock.json` is not read, and a task's agent ignores its settings.",
    ),
});
export type RepositorySource = z.output<typeof repositorySource>;

export const install = z.object({
  status: z.enum(["pending", "running", "installed", "failed", "none"]),
  command: z.string().optional(),
  fingerprint: z.string().optional().describe("Of all that decides what the command installs."),
  process: id.optional().describe("The process that has its logs."),
  skipped: z.boolean().optional().describe("This disk had finished the same install already."),
  incomplete: z.boolean().optional().describe("It is `installed`, except for projects in subfolders that failed."),
  reason: z.string().optional().describe("Why it failed or is incomplete, or why nothing was installed."),
  untrustedOutput: z.string().optional().describe("The end of a failed or incomplete install's output."),
});
export type Install = z.infer<typeof install>;

const verdict = z.object({ applies: z.boolean(), reason: z.string() });
export type Verdict = z.infer<typeof verdict>;

const checkout = z
  .object({
    path: z.string(),
    url: z.string().optional(),
    ref: z.string().optional().describe("As it was asked for."),
    branch: z.string().optional().describe("The branch that it started from, if it was one."),
    base: objectId.nullable().describe("The starting commit, which diffs are against. Null if there was none."),
    readable: z.array(z.string()).describe("Other repositories that the git token may fetch for it."),
    session: id.optional().describe("The session whose worktree it is."),
    warmStart: z.boolean().optional().describe("It started from an earlier sandbox's install."),
    leavesWarmStart: verdict.optional().describe("Whether its install was kept for later sandboxes to start from."),
    submoduleTrust: verdict.optional().describe("Whether its owner's submodules got the git token without `alsoRead`."),
    lfsFailure: z
      .string()
      .optional()
      .describe("What Git LFS said, if the clone could not fetch all its files. Untrusted."),
    install: install.optional(),
    createdAt: timestamp,
  })
  .meta({ id: "Checkout" });
export type Checkout = z.infer<typeof checkout>;

const advisory = z
  .object({
    kind: z.enum(["installing", "install_failed", "not_installed", "lfs_missing"]),
    path: z.string().describe("Of the checkout."),
    message: z.string(),
    untrustedOutput: z
      .string()
      .optional()
      .describe("The end of the install's output. Any package may have written it."),
  })
  .meta({ id: "Advisory" });
export type Advisory = z.infer<typeof advisory>;

/** What checkouts add to a sandbox's record. */
export const repositoryDetails = { checkouts: z.array(checkout), advisories: z.array(advisory) };

/** What checkouts add to a command's result. */
export const commandAdvisories = {
  advisories: z.array(advisory).optional().describe("Present if a checkout's dependencies are not in place."),
};

export const repositoryEvents = [
  z.object({ type: z.literal("checkout.created"), checkout }),
  z.object({ type: z.literal("checkout.removed"), path: z.string(), cause: z.string() }),
  z.object({ type: z.literal("install.changed"), path: z.string(), install }),
] as const;

export const within = {
  path: workspaceFolder.optional().describe("A folder in the checkout. The sandbox's cwd, unless given."),
};

const addition = source.extend({ path: workspaceFolder.describe("A folder that is empty or does not exist yet.") });
export type CheckoutAddition = z.output<typeof addition>;

const registration = z.strictObject({
  path: workspaceFolder.default(WORKSPACE).describe("If it is no repository yet, it is made one."),
  base: revision.optional().describe("The starting commit. The folder as it is now, committed or not, unless given."),
  url: url.optional().describe("Where it may fetch from and push to. Giving one needs a token for the owner."),
  alsoRead,
  ignore: z
    .array(systemText.regex(/^[^\r\n]*$/, "must be one line"))
    .check(atMostBytes(limits.ignoreBytes, JSON.stringify))
    .optional()
    .describe("More lines for its `.gitignore`, such as those of the repository that it was part of."),
  install: installChoice,
});
export type CheckoutRegistration = z.output<typeof registration>;

const installRequest = z.strictObject({
  ...within,
  command: installCommand.optional().describe("Replaces the checkout's install command from now on."),
  force: z.boolean().default(false).describe("Install even if this disk has finished the same install."),
  unlessTurnedOff: z.boolean().optional().describe("Install nothing if the checkout was made with `install: false`."),
  wait: z.boolean().default(false).describe("Reply when it has ended."),
});
export type InstallRequest = z.output<typeof installRequest>;

export const repositoryRoutes = {
  addCheckout: {
    method: "POST",
    path: "/checkouts",
    summary: "Clone a repository into a folder, and start installing its dependencies",
    status: 201,
    idempotent: true,
    input: addition,
    output: checkout,
  },
  registerCheckout: {
    method: "POST",
    path: "/checkouts/register",
    summary: "Make a checkout of a folder that is there already, and start installing its dependencies",
    status: 201,
    idempotent: true,
    input: registration,
    output: checkout,
  },
  listCheckouts: {
    method: "GET",
    path: "/checkouts",
    summary: "List the checkouts",
    input: z.strictObject({}),
    output: z.object({ items: z.array(checkout) }),
  },
  removeCheckout: {
    method: "DELETE",
    path: "/checkouts",
    summary: "Forget a checkout, and end the git token's use for it. Its files stay",
    input: z.strictObject({ path: workspaceFolder }),
    output: nothing,
  },
  installDependencies: {
    method: "POST",
    path: "/install",
    summary: "Install a checkout's dependencies, or join the install that is under way",
    input: installRequest,
    output: install,
  },
} as const satisfies Routes;

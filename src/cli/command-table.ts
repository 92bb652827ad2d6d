import type { Command } from "commander";
import type { Cli } from "./cli.ts";

type Loader = () => Promise<(program: Command, cli: Cli) => void>;

/** The groups of the help, and in each the names of the commands that a function adds. */
const GROUPS: Record<string, Record<string, Loader>> = {
  "Give an agent a task:": {
    run: async () => (await import("./commands/run.ts")).addRun,
    tasks: async () => (await import("./commands/tasks.ts")).addTasks,
    continue: async () => (await import("./commands/continue.ts")).addContinue,
    "answer turns": async () => (await import("./commands/turns.ts")).addTurns,
    cancel: async () => (await import("./commands/turns.ts")).addCancel,
    diff: async () => (await import("./commands/changes.ts")).addDiff,
    artifacts: async () => (await import("./commands/artifacts.ts")).addArtifacts,
    apply: async () => (await import("./commands/changes.ts")).addApply,
    push: async () => (await import("./commands/changes.ts")).addPush,
  },
  "Work that starts by itself:": {
    automations: async () => (await import("./commands/automations.ts")).addAutomations,
    github: async () => (await import("./commands/github.ts")).addGitHub,
  },
  "Sandboxes:": {
    create: async () => (await import("./commands/create.ts")).addCreate,
    "ls list sleep": async () => (await import("./commands/sandboxes.ts")).addSandboxes,
    rm: async () => (await import("./commands/remove.ts")).addRemove,
    "checkpoint checkpoints fork rollback": async () => (await import("./commands/checkpoints.ts")).addCheckpoints,
  },
  "Environments:": {
    init: async () => (await import("./commands/init.ts")).addInit,
    env: async () => (await import("./commands/env.ts")).addEnv,
  },
  "Work in a sandbox:": {
    exec: async () => (await import("./commands/exec.ts")).addExec,
    shell: async () => (await import("./commands/shell.ts")).addShell,
    cp: async () => (await import("./commands/cp.ts")).addCp,
    "logs ps": async () => (await import("./commands/logs.ts")).addLogs,
    preview: async () => (await import("./commands/preview.ts")).addPreview,
  },
  "Cost:": {
    usage: async () => (await import("./commands/usage.ts")).addUsage,
    budget: async () => (await import("./commands/budget.ts")).addBudget,
    prices: async () => (await import("./commands/prices.ts")).addPrices,
    quota: async () => (await import("./commands/quota.ts")).addQuota,
  },
  "Access:": {
    audit: async () => (await import("./commands/egress.ts")).addAudit,
    allow: async () => (await import("./commands/egress.ts")).addAllow,
    agents: async () => (await import("./commands/agents.ts")).addAgents,
    providers: async () => (await import("./commands/providers.ts")).addProviders,
    rules: async () => (await import("./commands/rules.ts")).addRules,
    login: async () => (await import("./commands/login.ts")).addLogin,
    policy: async () => (await import("./commands/policy.ts")).addPolicy,
    activity: async () => (await import("./commands/activity.ts")).addActivity,
    webhooks: async () => (await import("./commands/webhooks.ts")).addWebhooks,
    "signing-key": async () => (await import("./commands/signing-key.ts")).addSigningKey,
  },
  "Your team:": {
    auth: async () => (await import("./commands/auth.ts")).addAuth,
    people: async () => (await import("./commands/people.ts")).addPeople,
    tokens: async () => (await import("./commands/tokens.ts")).addTokens,
  },
  "The deployment:": {
    scaffold: async () => (await import("./commands/scaffold.ts")).addScaffold,
    overview: async () => (await import("./commands/overview.ts")).addOverview,
    owners: async () => (await import("./commands/owners.ts")).addOwners,
    "secret-key": async () => (await import("./commands/secret-key.ts")).addSecretKey,
    location: async () => (await import("./commands/location.ts")).addLocation,
    doctor: async () => (await import("./commands/doctor.ts")).addDoctor,
  },
};

/** Loads only the command that is asked for, so that it starts quickly. The help, and a misspelt name, need them all. */
export async function addCommands(program: Command, cli: Cli, asked = ""): Promise<void> {
  const all = Object.entries(GROUPS).flatMap(([heading, loaders]) =>
    Object.entries(loaders).map(([names, load]) => ({ heading, names: names.split(" "), load })),
  );
  const wanted = all.find(({ names }) => names.includes(asked));
  for (const { heading, load } of wanted ? [wanted] : all) (await load())(program.commandsGroup(heading), cli);
}

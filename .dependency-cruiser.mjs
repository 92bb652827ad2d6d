const forbid = (name, from, to) => ({ name, severity: "error", from, to });
const only = (name, from, allowed) =>
  forbid(
    name,
    { path: `^${from}/` },
    { path: "^(src|daemon|scripts|bench|test)/", pathNot: `^(${[from, ...allowed].join("|")})[/.]` },
  );

const SHARED = ["src/protocol", "src/objects", "src/env"];

export default {
  forbidden: [
    forbid("no-cycles", {}, { circular: true }),
    only("protocol-stands-alone", "src/protocol", []),
    forbid(
      "protocol-runs-anywhere",
      { path: "^src/protocol/" },
      { pathNot: "^(src/protocol/|node_modules/(zod|jsonc-parser)/)" },
    ),
    only("policy-is-pure", "src/policy", ["src/protocol", "src/env"]),
    only("objects-know-no-feature", "src/objects", SHARED),
    only("registry-imports-downwards", "src/registry", [...SHARED, "src/policy"]),
    only("sandbox-imports-downwards", "src/sandbox", [...SHARED, "src/trail", "src/policy", "src/registry"]),
    only("github-imports-downwards", "src/github", [...SHARED, "src/policy"]),
    only("egress-imports-downwards", "src/egress", [
      ...SHARED,
      "src/policy",
      "src/registry",
      "src/sandbox",
      "src/github",
    ]),
    only("trail-imports-downwards", "src/trail", SHARED),
    only("webhooks-import-downwards", "src/webhooks", SHARED),
    only("automations-are-callers", "src/automations", [
      ...SHARED,
      "src/registry",
      "src/client",
      "src/github",
      "src/trail",
    ]),
    only("tasks-are-callers", "src/tasks", [
      ...SHARED,
      "src/policy",
      "src/registry",
      "src/client",
      "src/webhooks",
      "src/automations",
    ]),
    only("the-task-machine-is-pure", "src/tasks/machine", ["src/protocol"]),
    only("owners-import-downwards", "src/owners", [...SHARED, "src/registry", "src/sandbox", "src/tasks"]),
    only("operations-import-downwards", "src/operations", [
      ...SHARED,
      "src/owners",
      "src/policy",
      "src/registry",
      "src/sandbox",
      "src/egress",
      "src/tasks",
      "src/trail",
      "src/webhooks",
      "src/github",
      "src/automations",
    ]),
    only("edges-go-through-operations", "src/edge", [...SHARED, "src/operations"]),
    only("client-knows-only-protocol", "src/client", ["src/protocol"]),
    only("cli-knows-only-client", "src/cli", ["src/protocol", "src/client", "src/toolchains"]),
    only("console-knows-only-client", "src/console", ["src/protocol", "src/client"]),
    only("daemon-knows-only-protocol", "daemon", ["src/protocol", "src/metering", "src/toolchains"]),
    only("toolchains-know-only-protocol", "src/toolchains", ["src/protocol"]),
    forbid(
      "features-do-not-import-each-other",
      { path: "^src/sandbox/([^/]+)/" },
      { path: "^src/sandbox/[^/]+/", pathNot: "^src/sandbox/($1|machine)/" },
    ),
    forbid("product-does-not-know-scripts", { path: "^(src|daemon)/" }, { path: "^(scripts|bench|test)/" }),
    forbid("scripts-do-not-know-their-users", { path: "^scripts/" }, { path: "^(bench|test)/" }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    preserveSymlinks: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "default"] },
  },
};

import type { paddockRoutes, sandboxRoutes } from "../../protocol/api/index.ts";
import type { Arguments, Result } from "../../protocol/route.ts";

type AllRoutes = typeof paddockRoutes & typeof sandboxRoutes;

type Examples = {
  readonly [Name in keyof AllRoutes]?: {
    /** Only the fields that travel in the JSON body or the query. */
    readonly request: Partial<NonNullable<Arguments<AllRoutes[Name]>[0]>>;
    readonly reply?: Result<AllRoutes[Name]>;
  };
};

const createdAt = "2026-01-05T09:30:00.000Z";
const sandbox = "k3f9x2m7q1w8e5r4t6y0";
const session = "s8d2k5n1v7c3b9m4";
const commit = "9fceb02d0ae598e95dc970b74767f19372d61af8";

/** What the OpenAPI document shows for the main calls, and for every call that needs an input. */
export const examples: Partial<Record<string, { request: object; reply?: unknown }>> = {
  createTask: {
    request: { prompt: "Make the failing test pass", repo: { url: "acme/site" }, check: { command: "npm test" } },
  },
  updateTask: { request: { budget: { usd: 10 } } },
  putPrice: { request: { input: 3, output: 15, cacheRead: 0.3 } },
  allowTaskHosts: { request: { hosts: ["docs.example.com"] } },
  disallowTaskHosts: { request: { hosts: ["docs.example.com"] } },
  readArtifact: { request: { path: "home.png" } },
  createTaskInPlace: { request: { session, prompt: "Add a test for the empty list" } },
  listPullRequests: { request: { branch: "feature" } },
  followUpTask: { request: { prompt: "Add a test for the empty list too" } },
  putWebhook: { request: { url: "https://hooks.example.com/paddock" } },
  putPerson: { request: { role: "member" } },
  putAutomation: { request: { on: { github: { repo: "acme/site" } }, task: { check: { command: "npm test" } } } },
  putGitHub: { request: { webhookSecret: "<secret>" } },
  listGitHubBranches: { request: { repo: "acme/site" } },
  putPolicy: { request: { defaults: { env: { CI: "1" } }, limits: { anyHost: false } } },
  setLocation: { request: { location: "weur" } },
  setQuota: { request: { sandboxes: 100, running: 10 } },
  createSandbox: {
    request: { name: "site", repo: { url: "acme/site" }, egress: { allow: ["example.com"] }, labels: { team: "web" } },
  },
  update: { request: { budget: { tokens: 5_000_000 }, idleTimeoutMs: 300_000 } },
  exec: {
    request: { command: "npm test", timeoutMs: 120_000 },
    reply: { outcome: "exited", exitCode: 0, stdout: "12 passing\n", stderr: "", truncated: false },
  },
  execStream: { request: { argv: ["npm", "run", "build"] } },
  startProcess: {
    request: { command: "npm run dev", name: "server" },
    reply: {
      id: "4e1243bd22c66e76",
      name: "server",
      command: "npm run dev",
      state: "running",
      exitCode: null,
      startedAt: createdAt,
    },
  },
  writeStdin: { request: { stdin: "yes\n" } },
  createTerminal: { request: { cols: 120, rows: 30 } },
  resizeTerminal: { request: { cols: 120, rows: 40 } },
  readFile: { request: { path: "README.md" } },
  writeFile: { request: { path: "notes.txt" } },
  removeFile: { request: { path: "notes.txt" } },
  statFile: { request: { path: "README.md" } },
  makeFolder: { request: { path: "docs/drafts" } },
  moveFile: { request: { from: "notes.txt", to: "docs/notes.txt" } },
  searchFiles: { request: { pattern: "TODO" } },
  updateSession: { request: { mode: "plan" } },
  createSession: {
    request: { agent: "claude", approvals: "ask" },
    reply: {
      id: session,
      agent: "claude",
      status: "idle",
      createdAt,
      cwd: "/workspace",
      mode: "build",
      approvals: "ask",
      requestTimeoutMs: 1_800_000,
    },
  },
  submitTurn: {
    request: { prompt: "Make the failing test pass" },
    reply: { id: "t2p6h9j4f1g8l5z3", session, status: "queued", mode: "build", createdAt },
  },
  answerRequest: { request: { decision: "allow" } },
  addCheckout: { request: { url: "acme/design", path: "design" } },
  removeCheckout: { request: { path: "design" } },
  gitFetch: { request: { branch: "main" } },
  gitMerge: { request: { from: commit, to: "3f786850e387550fdab836ed7e6dc881de23001b" } },
  gitCommit: {
    request: { message: "Fix the date in the footer" },
    reply: { commit, tree: "9c1f4e7a2b5d8063f1a4c7e0b3d6f9a2c5e8b1d4", created: true },
  },
  gitPush: { request: { branch: "paddock/footer" } },
  openPullRequest: { request: { title: "Fix the date in the footer", branch: "paddock/footer" } },
  createCheckpoint: {
    request: { name: "before-upgrade" },
    reply: {
      id: "c7b1n4m8x2z5a9s3d6f0",
      sandbox,
      name: "before-upgrade",
      metadata: {},
      createdAt,
      sizeBytes: 48_213_504,
    },
  },
  rollBack: { request: { checkpoint: "before-upgrade" } },
  allowHosts: { request: { hosts: ["docs.example.com"] } },
  disallowHosts: { request: { hosts: ["docs.example.com"] } },
  createPreview: { request: { port: 5173, expiresInMs: 3_600_000 } },
  putEgressRule: {
    request: { hosts: ["api.example.com"], credential: { header: "authorization", scheme: "bearer", value: "<key>" } },
  },
  deleteOwner: { request: { confirm: "acme" } },
  putProvider: { request: { url: "https://models.example.com/v1", model: "qwen3-coder" } },
  putProviderKey: { request: { key: "<key>" } },
  startLogin: {
    request: { resource: "https://mcp.example.com/mcp", redirectUri: "http://127.0.0.1:8976/auth/callback" },
  },
  finishLogin: { request: { login: "<login>", callback: "code=<code>&state=<state>" } },
  getConsentRequest: { request: { request: "<request>" } },
  giveConsent: { request: { request: "<request>", scope: "read" } },
  createToken: {
    request: { sandbox: "site", readOnly: true },
    reply: {
      id: "a5s8d1f4g7h0j3k6l9q2-YWNtZQ",
      owner: "acme",
      role: "viewer",
      sandbox,
      readOnly: true,
      createdAt,
      token: "pdk1.…",
    },
  },
} satisfies Examples;

import { SANDBOX_PATH } from "../route.ts";

/** The reference's sections, in order, by the first word of a path. A path that fits none goes under Sandboxes. */
export const TOPICS: Record<string, { description: string; words: string[] }> = {
  Tasks: {
    description: "Hand over a piece of work, and get back a checked diff or pull request.",
    words: ["tasks", "webhooks"],
  },
  Automations: {
    description: "Start tasks on a schedule or from GitHub, and bring reviews and red CI back to them.",
    words: ["automations", "github"],
  },
  Sandboxes: { description: "A sandbox is a container and its saved workspace.", words: [] },
  Commands: { description: "Run a program to its end, or in the background.", words: ["exec", "processes", "ports"] },
  Files: { description: "Read, write, search and watch the workspace.", words: ["files"] },
  Agents: {
    description: "A session is a conversation with a coding agent, one turn for each prompt.",
    words: ["agents", "providers", "sessions"],
  },
  Repositories: {
    description: "Clone a repository, and deliver what has changed in it.",
    words: ["checkouts", "install", "diff", "git", "signing-key"],
  },
  Environments: { description: "The packages, tools and services that a sandbox has.", words: ["environment"] },
  Checkpoints: {
    description: "Keep a sandbox as it is, to fork it or roll it back.",
    words: ["checkpoints", "rollback", "snapshots"],
  },
  Terminals: { description: "Interactive programs, over a WebSocket.", words: ["terminals"] },
  Previews: { description: "Give a port in the sandbox a hostname of its own.", words: ["previews"] },
  Egress: {
    description: "Which hosts a sandbox reaches, with which credentials, and what it asked for.",
    words: ["egress-rules", "audit"],
  },
  Operating: {
    description: "What runs, failed and costs, and the rotation of the secret key.",
    words: ["overview", "secret-key"],
  },
  Usage: { description: "What an owner has spent, and the prices of models.", words: ["usage", "prices"] },
  Access: {
    description: "People, tokens, owners and quotas, the policy and the trail.",
    words: ["me", "tokens", "consent", "people", "policy", "activity", "owners", "location"],
  },
};

export function topicOf(path: string): string {
  const [, , word = ""] = path.replace(SANDBOX_PATH, "/v1").split("/");
  return Object.entries(TOPICS).find(([, { words }]) => words.includes(word))?.[0] ?? "Sandboxes";
}

import type { commandRoutes } from "../protocol/api/commands.ts";
import { outlineOf } from "./command-outline.ts";
import type { SandboxOperations } from "./operation.ts";

export const commandOperations: SandboxOperations<typeof commandRoutes> = {
  exec: {
    scope: "sandbox",
    role: "member",
    trail: (program) => `Run ${outlineOf(program)}`,
    handle: ({ sandbox }, request) => sandbox.commands.exec(request),
  },
  execStream: {
    scope: "sandbox",
    role: "member",
    trail: (program) => `Run ${outlineOf(program)}`,
    async handle({ sandbox }, request) {
      await sandbox.environment.settle();
      return sandbox.processes.stream(request, await sandbox.repository.commandAdvisories());
    },
  },
};

import type { environmentRoutes } from "../protocol/api/environment.ts";
import { namesOf } from "../protocol/environment/additions.ts";
import { hideEnvironmentValues } from "./hidden-values.ts";
import type { SandboxOperations } from "./operation.ts";
import { listed } from "./trail-lines.ts";

export const environmentOperations: SandboxOperations<typeof environmentRoutes> = {
  getEnvironment: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }) => sandbox.environment.report(),
    forReadOnly: hideEnvironmentValues,
  },
  prepareEnvironment: {
    scope: "sandbox",
    role: "member",
    trail: () => "Prepare the environment",
    handle: ({ sandbox }) => sandbox.environment.prepare(),
  },
  addToEnvironment: {
    scope: "sandbox",
    role: "member",
    trail: (additions) => `Install ${listed(namesOf(additions))}`,
    async handle({ sandbox }, additions) {
      await sandbox.environment.add(additions);
      return sandbox.environment.report();
    },
  },
  stopServices: {
    scope: "sandbox",
    role: "member",
    trail: () => "Stop the services",
    handle: ({ sandbox }) => sandbox.environment.stopServices(),
  },
};

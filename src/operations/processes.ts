import type { processRoutes } from "../protocol/api/processes.ts";
import { outlineOf } from "./command-outline.ts";
import type { SandboxOperations } from "./operation.ts";

export const processOperations: SandboxOperations<typeof processRoutes> = {
  startProcess: {
    scope: "sandbox",
    role: "member",
    trail: (program) => `Start ${outlineOf(program)}`,
    async handle({ sandbox }, request) {
      await sandbox.environment.settle();
      return sandbox.processes.start(request);
    },
  },
  listProcesses: { scope: "sandbox", role: "viewer", handle: ({ sandbox }, filter) => sandbox.processes.list(filter) },
  getProcess: { scope: "sandbox", role: "viewer", handle: ({ sandbox }, { id }) => sandbox.processes.get(id) },
  waitForProcess: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, { id, timeoutMs }) => sandbox.processes.wait(id, timeoutMs),
  },
  signalProcess: {
    scope: "sandbox",
    role: "member",
    trail: ({ id, signal }) => `Send ${signal} to process ${id}`,
    handle: ({ sandbox }, request) => sandbox.processes.signal(request),
  },
  killProcess: {
    scope: "sandbox",
    role: "member",
    trail: ({ id }) => `Kill process ${id}`,
    handle: ({ sandbox }, request) => sandbox.processes.kill(request),
  },
  writeStdin: {
    scope: "sandbox",
    role: "member",
    trail: ({ id }) => `Write to process ${id}`,
    handle: ({ sandbox }, request) => sandbox.processes.writeStdin(request),
  },
  readProcessLogs: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, query) => sandbox.processes.readLogs(query),
  },
  followProcessLogs: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, query) => sandbox.processes.followLogs(query),
  },
  // It can wake the sandbox and hold it awake, which a read-only token may not.
  waitForPort: {
    scope: "sandbox",
    role: "member",
    trail: ({ port }) => `Wait for port ${port}`,
    handle: ({ sandbox }, wait) => sandbox.processes.waitForPort(wait),
  },
};

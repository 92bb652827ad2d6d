import * as z from "zod";
import { additions, resolvedEnvironment } from "../environment/environment.ts";
import { nothing, timestamp } from "../fields.ts";
import type { Routes } from "../route.ts";

const status = z.enum(["pending", "preparing", "ready", "failed"]);

const step = z.object({
  name: z.string().describe("`packages`, `tools`, `setup`, or `service` and a service's name."),
  at: timestamp,
  durationMs: z.int(),
  failure: z.string().optional(),
  untrustedOutput: z.string().describe("The end of its output. Any package may have written it."),
});
export type EnvironmentStep = z.infer<typeof step>;

const report = z
  .object({
    status: status.describe("`pending` while the sandbox sleeps, or its dependencies are not installed."),
    failure: z.string().optional().describe("What failed, and the end of its log."),
    leftOut: z.string().optional().describe("The tools that version files ask for and that could not be had, and why."),
    resolved: resolvedEnvironment.describe("The caller's fields, `paddock.json` and the version files together."),
    added: additions.describe("What was asked for in the sandbox, as with `sudo apt-get install`."),
    suggestion: z.string().optional().describe("The fields to put in `paddock.json` to keep the additions, as JSON."),
    services: z.array(z.object({ name: z.string(), running: z.boolean(), untrustedOutput: z.string() })),
    steps: z.array(step).describe("The last run of each step. One that the base had done already is not listed."),
  })
  .meta({ id: "Environment" });
export type EnvironmentReport = z.infer<typeof report>;

export const environmentEvents = [
  z.object({ type: z.literal("environment.changed"), status, failure: z.string().optional() }),
  z.object({ type: z.literal("environment.added"), added: additions }),
] as const;

const noInput = z.strictObject({});

export const environmentRoutes = {
  getEnvironment: {
    method: "GET",
    path: "/environment",
    summary: "Read the sandbox's packages, tools and services, and their logs",
    input: noInput,
    output: report,
  },
  prepareEnvironment: {
    method: "POST",
    path: "/environment/prepare",
    summary: "Do whatever of the environment is missing, start the services that are down, and reply when it is ready",
    input: noInput,
    output: report,
  },
  addToEnvironment: {
    method: "POST",
    path: "/environment/additions",
    summary: "Install more Debian packages and tools, and record them",
    input: additions,
    output: report,
  },
  stopServices: {
    method: "POST",
    path: "/environment/stop",
    summary: "Stop the services until the next wake, turn or prepare",
    input: noInput,
    output: nothing,
  },
} as const satisfies Routes;

import * as z from "zod";
import { atMostBytes, env, systemText } from "../fields.ts";
import { limits } from "../limits/index.ts";

export const ENVIRONMENT_FILE = "paddock.json";

function atMostKeys(max: number): z.core.$ZodCheck<object> {
  return z.refine<object>((entries) => Object.keys(entries).length <= max, `may have at most ${max} entries`);
}

const command = systemText.trim().min(1).check(atMostBytes(limits.installCommandBytes, String));

/** Root passes these to apt, which would take a leading `-` for an option and a trailing one for a removal. */
const DEBIAN_PACKAGE = /^[a-z0-9][a-z0-9.+-]{0,100}[a-z0-9+](=\d[\w.+~:-]{0,100}[\w+~])?$/;

const debianPackages = z
  .array(
    z
      .string()
      .trim()
      .toLowerCase()
      .regex(DEBIAN_PACKAGE, { error: ({ input }) => `${JSON.stringify(input)} is not the name of a Debian package` }),
  )
  .max(limits.environmentPackages);

const toolName = z.string().regex(/^\w[\w.+-]{0,100}$/, "is not the name of a conda-forge package");
const VERSION_ADVICE = 'must be a version in quotes, such as "22", ">=3.9" or "latest"';
const toolVersion = z
  .string(VERSION_ADVICE)
  .trim()
  .regex(/^[\w*<>=!~^][\w.*<>=!~^,|/ +-]{0,200}$/, VERSION_ADVICE);

const toolVersions = z.record(toolName, toolVersion).check(atMostKeys(limits.environmentTools));
export type Tools = z.output<typeof toolVersions>;

const service = z.strictObject({
  command: command.describe("For bash, in the sandbox's working directory."),
  port: z.int().min(1).max(65_535).optional().describe("It is ready once something listens here."),
  timeoutMs: z.int().min(1).max(limits.serviceStartMs).optional().describe("How long it has to listen."),
});
export type Service = z.output<typeof service>;

// A name of digits alone would lose its place: JavaScript sorts such keys.
const serviceName = z.string().regex(/^[a-z][\w.-]{0,62}$/i, "must be a letter, then letters, digits or . _ -");
const leftOut = z.literal(false).describe("Leaves out what the repository asks for under this name.");

const environmentFields = z.strictObject({
  $schema: z.string().optional().describe("For editors. Paddock does not read it."),
  packages: debianPackages.optional().describe("Debian's packages."),
  tools: z
    .record(toolName, z.union([toolVersion, leftOut], VERSION_ADVICE))
    .check(atMostKeys(limits.environmentTools))
    .optional()
    .describe("conda-forge's packages and their versions. They come before the system's programs on PATH."),
  setup: command.optional().describe("For bash. It runs once, after the install, and its result is kept in the base."),
  services: z
    .record(serviceName, service)
    .check(atMostKeys(limits.environmentServices))
    .optional()
    .describe("Started in this order at every wake and fork."),
  env: env
    .refine(
      ({ PATH = "" }) => !PATH.includes("$"),
      "PATH is not expanded. Give it whole, or link programs into ~/.local/bin in setup",
    )
    .optional()
    .describe("Variables for all that runs in the sandbox."),
  browser: z.boolean().optional().describe("Gives the agent a browser."),
  check: command.optional().describe("The check of a task that names none."),
});

/** The `environment` field, and the content of `paddock.json`. It grants no host, credential or budget. */
export const environmentSettings = environmentFields.check(atMostBytes(limits.environmentBytes, JSON.stringify));
export type EnvironmentSettings = z.output<typeof environmentSettings>;

/** What a repository's version files and manifests ask for. */
export const detectedEnvironment = z.object({
  tools: toolVersions,
  /** The very release that a file pins. It is preferred where conda-forge has it. */
  exact: toolVersions,
  /** By tool, what is wrong with the file that pins it. That matters only if nothing else sets the tool. */
  unreadable: z.record(toolName, z.string().max(2000)).check(atMostKeys(limits.environmentTools)).optional(),
  /** The tools that only a subfolder asks for, beside a project at the top. The sandbox can do without them. */
  incidental: z.array(toolName).max(limits.environmentTools).optional(),
});
export type DetectedEnvironment = z.output<typeof detectedEnvironment>;

/** What was asked for in a running sandbox, on top of its environment. */
export const additions = z.strictObject({ packages: debianPackages.default([]), tools: toolVersions.default({}) });
export type Additions = z.output<typeof additions>;

/** What a sandbox gets, once the caller's fields, `paddock.json` and the version files are put together. */
export const resolvedEnvironment = z.object({
  packages: z.array(z.string()),
  tools: z.record(z.string(), z.string()),
  setup: z.string().optional(),
  services: z.record(z.string(), service),
  env: z.record(z.string(), z.string()),
  browser: z.boolean(),
  check: z.string().optional(),
});
export type ResolvedEnvironment = z.output<typeof resolvedEnvironment>;

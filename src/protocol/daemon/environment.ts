import * as z from "zod";
import { type DetectedEnvironment, detectedEnvironment, type Service } from "../environment/environment.ts";
import { limits } from "../limits/index.ts";

const output = z.string().max(limits.environmentLogBytes);

/** Null if the container had done it already. */
export const stepResult = z
  .object({
    /** Absent if it succeeded. Otherwise the end of a sentence, such as "ended with exit code 1". */
    failure: z.string().max(500).optional(),
    output,
  })
  .nullable();
export type StepResult = z.infer<typeof stepResult>;

export const serviceStates = z
  .array(z.object({ name: z.string().max(100), running: z.boolean(), output }))
  .max(limits.environmentServices);
export type ServiceStates = z.infer<typeof serviceStates>;

/** What a checkout's starting commit says of its environment. */
export const repositoryEnvironment = z.object({
  /** The text of `paddock.json`. */
  file: z.string().max(limits.environmentBytes).optional(),
  detected: detectedEnvironment.optional(),
  /** Why one of the two could not be read. */
  problem: z.string().max(2000).optional(),
});
export type RepositoryEnvironment = z.infer<typeof repositoryEnvironment>;

export type ToolsInstall = DetectedEnvironment;

export interface SetUp {
  readonly command: string;
  readonly cwd: string;
  /** A disk on which it has succeeded for this commit does not run it again. */
  readonly commit: string | undefined;
}

export interface ServiceStart extends Service {
  readonly name: string;
  readonly cwd: string;
}

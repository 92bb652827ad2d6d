import type { ImageContent } from "@modelcontextprotocol/server";
import * as z from "zod";
import { paddockUseCases, sandboxUseCases } from "../../operations/index.ts";
import { invoke } from "../../operations/invoke.ts";
import type { Caller, UseCase } from "../../operations/operation.ts";
import type { paddockRoutes, sandboxRoutes } from "../../protocol/api/index.ts";
import { id } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Methods } from "../../protocol/route.ts";

type SandboxMethods = Methods<typeof sandboxRoutes>;
export type PaddockMethods = Methods<typeof paddockRoutes> & { sandbox(idOrName: string): SandboxMethods };

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  readonly title: string;
  readonly description: string;
  /** What it does to what is there already. Clients decide by this when to ask their user. */
  readonly effect: "reads" | "adds" | "changes";
  readonly input: Input;
  /** Returns data, or pieces of text and images to be read as they are. */
  run(paddock: PaddockMethods, input: z.output<Input>): Promise<object | (string | ImageContent)[]>;
}

/** Infers the type of a tool's input from its schema. */
export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}

export const inSandbox = { sandbox: id.describe("The sandbox's name or id.") };

export const waitMs = z
  .int()
  .min(0)
  .max(limits.toolWaitMs)
  .default(limits.defaultToolWaitMs)
  .describe("How long to wait for its end.");

/** The operations, as methods that act for one caller. A tool has no other way in. */
export function methodsFor(caller: Caller): PaddockMethods {
  function bind(useCases: Record<string, UseCase>, sandbox?: string): object {
    const methods = Object.values(useCases).map((useCase) => [
      useCase.name,
      async (input: unknown = {}) => (await invoke(caller, useCase, input, sandbox)).result,
    ]);
    return Object.fromEntries(methods);
  }
  return { ...bind(paddockUseCases), sandbox: (name: string) => bind(sandboxUseCases, name) } as PaddockMethods;
}

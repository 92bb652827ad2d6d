import type * as z from "zod";
import { despiteResets } from "../../objects/calls.ts";
import type { Page } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Result, Routes } from "../../protocol/route.ts";
import type { Context, SandboxContext, UseCase } from "../operation.ts";
import { parseInput } from "../parse-input.ts";

type ItemOf<Reply> = Reply extends { items: (infer Item)[] } ? Item : never;

/** Calls routes for an export. Unlike `invoke`, it writes nothing in the trail. */
export class Reader<All extends Routes> {
  readonly #useCases: Record<keyof All, UseCase>;
  readonly #context: Context | SandboxContext;

  constructor(useCases: Record<keyof All, UseCase>, context: Context | SandboxContext) {
    this.#useCases = useCases;
    this.#context = context;
  }

  async read<Name extends keyof All>(
    name: Name,
    input: Partial<z.input<All[Name]["input"]>> = {},
  ): Promise<Result<All[Name]>> {
    const { route, operation } = this.#useCases[name];
    const valid = parseInput(route.input, input);
    const result = await despiteResets(() => operation.handle(this.#context as SandboxContext, valid));
    return (operation.forReadOnly?.(result) ?? result) as Result<All[Name]>;
  }

  /** Every item of a list. */
  async *items<Name extends keyof All>(
    name: Name,
    input: Partial<z.input<All[Name]["input"]>> = {},
  ): AsyncGenerator<ItemOf<Result<All[Name]>>> {
    const limit = "limit" in this.#useCases[name].route.input.shape ? limits.pageItems : undefined;
    let cursor: string | undefined;
    do {
      const page = (await this.read(name, { ...input, cursor, limit })) as Page<ItemOf<Result<All[Name]>>>;
      yield* page.items;
      cursor = page.cursor;
    } while (cursor !== undefined);
  }
}

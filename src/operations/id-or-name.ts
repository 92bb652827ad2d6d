import { PaddockError } from "../protocol/errors.ts";
import type { Page, Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { SandboxContext, UseCase } from "./operation.ts";

type List = (context: SandboxContext, paging: Paging) => Promise<Page<{ id: string; name?: string | undefined }>>;

const sessions: List = ({ sandbox }, paging) => sandbox.sessions.list(paging);
const processes: List = ({ sandbox }, paging) => sandbox.processes.list(paging);
const terminals: List = ({ sandbox }) => sandbox.terminals.list();
const ownCheckpoints: List = ({ registry, sandboxId }, paging) => registry.checkpoints.list(paging, sandboxId);
const allCheckpoints: List = ({ registry }, paging) => registry.checkpoints.list(paging);

/** Which routes take an id, in which field, and of what. */
const REFERENCES: readonly [path: RegExp, field: string, list: List][] = [
  [/^\/sessions\//, "session", sessions],
  [/^\/processes\//, "id", processes],
  [/^\/terminals\//, "id", terminals],
  [/^\/rollback$/, "checkpoint", ownCheckpoints],
  [/^\/v1\/checkpoints\//, "id", allCheckpoints],
  [/^\/v1\/sandboxes$/, "from", allCheckpoints],
];

/** Runs a use case. If it finds nothing under the id that it was given, that id is tried as a name. */
export async function handleByIdOrName(
  { route, operation }: UseCase,
  context: SandboxContext,
  input: Record<string, unknown>,
): Promise<unknown> {
  try {
    return await operation.handle(context, input);
  } catch (error) {
    const [, field = "", list] = REFERENCES.find(([path]) => path.test(route.path)) ?? [];
    const name = input[field];
    if (!list || typeof name !== "string" || PaddockError.from(error)?.code !== "not_found") throw error;
    const ids = await idsNamed(name, context, list);
    if (ids.length === 0) throw error;
    // The newest is a fair guess within one sandbox, but not for a deletion or among all of an owner's sandboxes.
    if (ids.length > 1 && (route.method === "DELETE" || list === allCheckpoints)) {
      const message = `${ids.length} have the name ${JSON.stringify(name)}. Give an id, such as ${ids[0]} or ${ids[1]}.`;
      throw new PaddockError("conflict", message);
    }
    return operation.handle(context, { ...input, [field]: ids[0] });
  }
}

/** For a filter, which takes an unknown id without complaint. */
export async function sessionId(context: SandboxContext, idOrName: string): Promise<string> {
  return (await idsNamed(idOrName, context, sessions))[0] ?? idOrName;
}

/** Newest first. Empty if the name is also an id, which always means its own thing. */
async function idsNamed(name: string, context: SandboxContext, list: List): Promise<string[]> {
  const ids: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await list(context, { cursor, limit: limits.pageItems });
    if (page.items.some(({ id }) => id === name)) return [];
    ids.push(...page.items.filter((each) => each.name === name).map(({ id }) => id));
    cursor = page.cursor;
  } while (cursor !== undefined);
  return list === sessions ? ids.reverse() : ids;
}

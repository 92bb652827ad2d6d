import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { ONLY_THIS_CALL, sameCall, sameCommand, sameFiles } from "../grants.ts";
import type { Permission } from "../requests.ts";
import type { Turn } from "../turn.ts";
import { shellCall } from "./items.ts";
import type { Run } from "./run.ts";

const approval = z.object({
  kind: z.string().default("command"),
  itemId: z.string(),
  command: z.string().nullish(),
  cwd: z.string().nullish(),
});
const elicitation = z.object({
  serverName: z.string(),
  _meta: z
    .object({ codex_approval_kind: z.string(), tool_name: z.string(), tool_params: z.unknown() })
    .partial()
    .nullish(),
});
/** A patch that neither deletes nor moves a file. */
const edits = z.object({
  changes: z.array(
    z.object({ path: z.string(), kind: z.object({ type: z.enum(["add", "update"]), move_path: z.null().optional() }) }),
  ),
});
const inputRequest = z.object({
  itemId: z.string(),
  questions: z.array(
    z.object({
      id: z.string(),
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: z.string() })).nullish(),
    }),
  ),
});

type Asker = Pick<Run, "turn" | "calls" | "tell">;

/** The reply to a request from Codex. */
export async function reply(asker: Asker, method: string, params: unknown): Promise<unknown> {
  switch (method) {
    case "item/commandExecution/requestApproval": {
      const { kind, itemId, command, cwd } = approval.parse(params);
      const use = shellCall(command, cwd);
      const scope = kind === "command" && command && cwd ? sameCommand(use.tool, command, cwd) : ONLY_THIS_CALL;
      return { decision: await decide(asker, { ...use, call: itemId, scope }) };
    }
    case "item/fileChange/requestApproval": {
      const { itemId } = approval.parse(params);
      const use = asker.calls.get(itemId);
      if (!use) return { decision: "decline" };
      const paths = edits.safeParse(use.input).data?.changes.map(({ path }) => path);
      const scope = paths ? sameFiles(use, paths) : sameCall(use);
      return { decision: await decide(asker, { ...use, call: itemId, scope }) };
    }
    case "mcpServer/elicitation/request": {
      const { serverName, _meta: about } = elicitation.parse(params);
      if (about?.codex_approval_kind !== "mcp_tool_call") return { action: "decline", content: null };
      // The request does not name its call, and several calls of one server may be under way.
      const tool = `mcp__${serverName}__${about.tool_name}`;
      const input = about.tool_params ?? {};
      const [call, use] =
        [...asker.calls].find(([, each]) => each.tool === tool && isDeepStrictEqual(each.input ?? {}, input)) ?? [];
      const action = use ? await decide(asker, { ...use, call, scope: sameCall(use) }) : "decline";
      return { action, content: null };
    }
    case "item/tool/requestUserInput":
      return ask(asker.turn, inputRequest.parse(params));
    default:
      throw new Error(`Paddock does not answer ${method}.`);
  }
}

async function decide(asker: Asker, permission: Permission): Promise<"accept" | "decline"> {
  const denial = await asker.turn.requests.permit(permission);
  if (!denial) return "accept";
  // Codex's denial carries no message, so that goes to the model as a prompt.
  await asker.tell(`That ${permission.tool} call was not allowed: ${denial.refusal}`);
  return "decline";
}

async function ask(turn: Turn, { itemId, questions }: z.infer<typeof inputRequest>): Promise<unknown> {
  const given = await turn.askWithoutCall(
    itemId,
    questions.map(({ id, question, options }) => ({ id, question, options: options ?? [], multiple: false })),
  );
  const answers = questions.map(({ id }, index) => [
    id,
    { answers: "refusal" in given ? [given.refusal] : given[index] },
  ]);
  return { answers: Object.fromEntries(answers) };
}

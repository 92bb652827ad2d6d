import type { ModelCall, Reply, ToolMove } from "./script.ts";

type ToolCall = [name: string, input: object];

interface Tools {
  /** The agent is known by the name of its shell tool. */
  readonly shell: string;
  /** OpenCode gives some models this tool in place of `write`. */
  readonly other?: string;
  create(path: string, content: string): ToolCall;
  mcp(server: string, tool: string): string;
}

const writeFile = (file_path: string, content: string): ToolCall => ["write_file", { file_path, content }];

/** Of OpenCode, Qwen Code and Gemini CLI. */
const ACP_TOOLS: readonly Tools[] = [
  {
    shell: "bash",
    other: "apply_patch",
    create: (path, content) => ["apply_patch", { patchText: patchThatAdds(path, content) }],
    mcp: (server, tool) => `${server}_${tool}`,
  },
  {
    shell: "bash",
    create: (filePath, content) => ["write", { filePath, content }],
    mcp: (server, tool) => `${server}_${tool}`,
  },
  { shell: "run_shell_command", create: writeFile, mcp: (server, tool) => `mcp__${server}__${tool}` },
];

function toolsOf({ body }: ModelCall): Tools | undefined {
  const offered = JSON.stringify(JSON.parse(body).tools ?? []);
  const offers = (name?: string): boolean => name === undefined || offered.includes(`"name":"${name}"`);
  return ACP_TOOLS.find(({ shell, other }) => offers(shell) && offers(other));
}

/** Whether the request is from an agent whose tools `toolFor` knows. */
export function isFromAcpAgent(call: ModelCall): boolean {
  return toolsOf(call) !== undefined;
}

/** These agents have no tool for an answer or a question. They say it. */
export function inWords(move: Reply, call: ModelCall): Reply {
  if (!("answer" in move || "ask" in move) || !isFromAcpAgent(call)) return move;
  return { ...(move.usage && { usage: move.usage }), say: "ask" in move ? move.ask : JSON.stringify(move.answer) };
}

/** A move as a call of one of the tools that the request offers. */
export function toolFor(move: ToolMove, call: ModelCall): ToolCall {
  if ("call" in move) return [move.call, move.input];
  const tools = toolsOf(call);
  // Qwen Code refuses a command that starts with a long sleep, or with a sed of a file that it has not read.
  if (tools && "run" in move) return [tools.shell, { command: move.run.replace(/^(?=sleep |sed )/, "true; ") }];
  if (tools && "create" in move) return tools.create(move.create, move.content);
  if (tools && "mcp" in move) return [tools.mcp(move.mcp, move.tool), move.input];
  throw new Error(`The scripted model has no tool for ${JSON.stringify(move)} in ${call.format}.`);
}

export function patchThatAdds(path: string, content: string): string {
  const lines = content.replace(/\n$/, "").replaceAll(/^/gm, "+");
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
}

import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS, SECOND_MS } from "./units.ts";

export const sessionLimits = {
  /** Agent sessions of one sandbox. */
  sessions: 200,
  /** Turns that run at once in a sandbox. Others wait. */
  runningTurns: 8,
  /** Turns of one session that have not ended. */
  openTurns: 32,
  /** Turns kept for a session, with their `Idempotency-Key`s. The oldest go first. */
  keptTurns: 1000,
  /** A session's turns that have not started, and whose prompts are kept so that they can be sent again. */
  keptUnsentPrompts: 64,
  /** How much of such a prompt a list of turns shows. */
  listedPromptChars: 2000,
  /** Prompts that may steer one turn. */
  steersPerTurn: 100,
  /** A turn's time, unless `timeoutMs` says otherwise. */
  defaultTurnMs: 2 * HOUR_MS,
  /** The longest turn, and the longest wait for an answer to a request. */
  turnMs: DAY_MS,
  /** How long a request waits for its answer, unless `requestTimeoutMs` says otherwise. */
  defaultRequestMs: 30 * MINUTE_MS,
  /** Requests of one session that wait at once. Further ones are denied. */
  pendingRequests: 32,
  /** A sandbox's closed requests whose outcome is remembered. */
  keptRequests: 1000,
  /** A prompt's text, as JSON. */
  promptBytes: 512 * KIB,
  /** Images of one prompt. */
  promptImages: 20,
  /** Those images together, as base64. */
  promptImageBytes: 8 * MIB,
  /** Each of a session's instructions, its MCP servers, a turn's schema and an answer to a request, as JSON. */
  sessionSettingBytes: 48 * KIB,
  /** What an agent other than Claude Code is given of one `AGENTS.md` or `CLAUDE.md`. It is told to read the rest. */
  instructionFileBytes: 64 * KIB,
  /** One message of an agent, or its answer to a schema. A longer message is cut and says so. */
  agentMessageBytes: 256 * KIB,
  /** How long an answer may take to check against its schema. */
  answerCheckMs: 2 * SECOND_MS,
  /** A tool's input or output in events and transcripts. A longer one is cut and says so. */
  toolTextBytes: 64 * KIB,
  /** A file that a request to write it whole is compared with. The request says if it replaces a larger one. */
  comparedFileBytes: MIB,
  /** A session's transcript. The oldest entries go first. */
  transcriptBytes: 32 * MIB,
  /** One page of a transcript. */
  transcriptPageBytes: 4 * MIB,
  /** What a session resumes from, compressed. Before a turn that could cross it, the agent compacts its conversation. */
  conversationBytes: 20 * MIB,
  /** How far that may grow during a turn. Past it the turn fails, and the next goes on from what was stored. */
  storedConversationBytes: 64 * MIB,
  /** How long an agent's process stays warm with no turn and no background job. */
  warmAgentMs: 5 * MINUTE_MS,
  /** Such processes in a sandbox. The one idle for longest goes first. */
  warmAgents: 4,
} as const;

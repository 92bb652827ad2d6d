import * as z from "zod";
import type { ExecRequest } from "../api/commands.ts";
import type { KillRequest, PortWait, SignalRequest, StdinRequest } from "../api/processes.ts";
import { type Resizing, type TerminalRequest, terminalList, terminalRecord } from "../api/terminals.ts";
import type { RunHeader } from "../run-header.ts";
import type { RequestAnswer } from "../sessions/request.ts";
import type { Images } from "../sessions/turn.ts";
import { agentModels, backgroundTasks, type Steering, taken } from "./agents.ts";
import { finishedCommand } from "./commands.ts";
import { type DaemonConfig, daemonStatus } from "./control.ts";
import type { ConversationPage } from "./conversation.ts";
import { type ServiceStart, type SetUp, serviceStates, stepResult, type ToolsInstall } from "./environment.ts";
import { logSlice } from "./output-log.ts";
import {
  type OutputQuery,
  type ProcessStart,
  portOutcome,
  processStatuses,
  startedProcess,
  type WatchQuery,
} from "./processes.ts";
import { type ToolRequests, toolReplies, type Verb } from "./repository.ts";

// Every route of the daemon. A route's name is its path, so the daemon needs only this file's types, and its
// start does not wait for the schemas.

/** An input has only a type, because the Worker has validated it. A reply has a schema, because it is untrusted. */
const takes = z.custom;
const nothing = z.undefined();
const acknowledged = z.null();

type WithId<Fields = unknown> = { id: string } & Fields;
type InSession<Fields = unknown> = { session: string } & Fields;

type ToolCalls = {
  [V in Exclude<Verb, "diff"> as `repository/${V}`]: {
    input: z.ZodType<ToolRequests[V]>;
    reply: (typeof toolReplies)[V];
  };
};

const toolCalls = Object.fromEntries(
  Object.entries(toolReplies)
    .filter(([verb]) => verb !== "diff")
    .map(([verb, reply]) => [`repository/${verb}`, { input: takes(), reply }]),
) as unknown as ToolCalls;

/** JSON in and out. A call that takes nothing is a GET, and any other a POST. */
export const daemonCalls = {
  status: { input: nothing, reply: daemonStatus },
  /** All that the container's first program printed, once it has ended. */
  "first-output": { input: nothing, reply: z.string() },
  runMark: { input: nothing, reply: z.string().max(64) },
  config: { input: takes<DaemonConfig>(), reply: acknowledged },
  exec: { input: takes<ExecRequest>(), reply: finishedCommand },

  "processes/start": { input: takes<WithId<ProcessStart>>(), reply: startedProcess },
  "processes/watch": { input: takes<WatchQuery>(), reply: processStatuses },
  "processes/output": { input: takes<WithId<OutputQuery>>(), reply: logSlice },
  "processes/unpace": { input: takes<WithId>(), reply: acknowledged },
  "processes/signal": { input: takes<SignalRequest>(), reply: acknowledged },
  "processes/stdin": { input: takes<StdinRequest>(), reply: acknowledged },
  "processes/kill": { input: takes<KillRequest>(), reply: acknowledged },
  "ports/wait": { input: takes<PortWait>(), reply: portOutcome },

  "terminals/open": { input: takes<TerminalRequest>(), reply: terminalRecord },
  "terminals/list": { input: nothing, reply: terminalList },
  "terminals/resize": { input: takes<Resizing>(), reply: terminalRecord },
  "terminals/delete": { input: takes<WithId>(), reply: acknowledged },

  /** Closes the terminal sockets and preview visits that depend on this token. */
  "tokens/end": { input: takes<WithId>(), reply: acknowledged },

  "previews/end": { input: takes<WithId>(), reply: acknowledged },

  /** How many programs the daemon has started for callers since it booted. */
  "repository/launches": { input: nothing, reply: z.int().min(0) },
  ...toolCalls,

  "environment/installPackages": { input: takes<{ packages: string[] }>(), reply: stepResult },
  "environment/installTools": { input: takes<ToolsInstall>(), reply: stepResult },
  "environment/isSetUp": { input: takes<SetUp>(), reply: z.boolean() },
  "environment/setUp": { input: takes<SetUp>(), reply: stepResult },
  "environment/startService": { input: takes<ServiceStart>(), reply: stepResult },
  "environment/stopServices": { input: takes<object>(), reply: acknowledged },
  "environment/services": { input: nothing, reply: serviceStates },

  "agents/hasConversation": { input: takes<InSession>(), reply: z.boolean() },
  "agents/loadConversation": { input: takes<InSession<ConversationPage>>(), reply: acknowledged },
  "agents/images": { input: takes<InSession<{ images: Images }>>(), reply: acknowledged },
  "agents/steer": { input: takes<InSession<Steering>>(), reply: taken },
  "agents/stopTurn": { input: takes<InSession<{ turn: string }>>(), reply: acknowledged },
  "agents/answer": { input: takes<InSession<{ request: string; answer: RequestAnswer }>>(), reply: taken },
  "agents/models": { input: takes<InSession<{ header: RunHeader }>>(), reply: agentModels },
  "agents/tasks": { input: takes<InSession>(), reply: backgroundTasks },
  "agents/stopTask": { input: takes<InSession<{ task: string }>>(), reply: taken },
  "agents/delete": { input: takes<InSession>(), reply: acknowledged },
} as const satisfies Record<string, { input: z.ZodType; reply: z.ZodType }>;

export type DaemonCall = keyof typeof daemonCalls;
export type CallInput<Name extends DaemonCall> = z.output<(typeof daemonCalls)[Name]["input"]>;
export type CallReply<Name extends DaemonCall> = z.output<(typeof daemonCalls)[Name]["reply"]>;

/** Routes that carry bytes or a WebSocket. The path goes on after the name. */
export const daemonStreams = [
  /** Followed by one of the API's file routes: see `files.ts`. */
  "files",
  /** Followed by the visitor's own path. */
  "previews/visit",
  "repository/diff",
  /** Takes a patch's bytes, and names the file that has them for `repository/applyPatch`. */
  "repository/patch",
  /** The harness's socket, followed by the session's id. */
  "sessions",
  "terminals/socket",
] as const;
export type DaemonStream = (typeof daemonStreams)[number];

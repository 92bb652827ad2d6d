import * as z from "zod";
import { agentModel, backgroundTask } from "../sessions/session.ts";
import { failureCode, type Images, usage } from "../sessions/turn.ts";

// Turns travel on the harness's socket. All that it has no message for goes to the `agents/…` routes.

/** The text with which the daemon settles a harness operation, as JSON. */
export const turnOutcome = z.object({
  status: z.enum(["done", "failed", "stopped"]),
  text: z.string().optional(),
  /** What the agent gave for the turn's schema, as JSON. An adapter leaves it unchecked. */
  answer: z.string().optional(),
  code: failureCode.optional(),
  reason: z.string().optional(),
  usage: usage.optional(),
});
export type TurnOutcome = z.infer<typeof turnOutcome>;

export interface Steering {
  readonly turn: string;
  /** The message's id, so that the agent gets a repeated message only once. */
  readonly id: string;
  readonly text: string;
  readonly images: Images;
}

/** False if the turn, the request or the task is no longer there. */
export const taken = z.boolean();

export const agentModels = z.array(agentModel);
export const backgroundTasks = z.array(backgroundTask);

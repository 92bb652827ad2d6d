import type { AgentEvent } from "../../src/protocol/sessions/events.ts";

type Without<Union, Keys extends string> = Union extends unknown ? Omit<Union, Keys> : never;

/** An event of a turn, before its session and turn are filled in. */
export type TurnEvent = Without<AgentEvent, "session" | "turn">;

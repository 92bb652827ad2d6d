import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { PaddockClient } from "../../client/client.ts";
import { agentTitle } from "../../protocol/agents.ts";
import type { Task, TaskTry } from "../../protocol/tasks/task.ts";

interface OpenTask {
  readonly paddock: PaddockClient;
  readonly task: Task;
  /** The try in view, and its index. */
  readonly shown: TaskTry;
  readonly index: number;
  /** A follow-up would go to the try in view. */
  readonly isBest: boolean;
}

export const TaskContext = createContext<OpenTask | undefined>(undefined);

export function useTask(): OpenTask {
  const open = useContext(TaskContext);
  if (!open) throw new Error("This belongs on a task's page.");
  return open;
}

export function agentOf({ agent, model, effort }: TaskTry): string {
  return [agentTitle(agent), model, effort].filter(Boolean).join(" · ");
}

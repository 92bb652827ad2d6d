import type { Actor } from "../protocol/actor.ts";
import { createClient, type PaddockClient } from "./client.ts";

interface Props {
  readonly owner: string;
  readonly actor?: Actor | undefined;
  readonly task?: string;
}

interface WorkerExports {
  Paddock(options: { props: Props }): { fetch: typeof fetch };
}

/** Tasks and automations are callers like any other: they reach the API as a Worker with a service binding would. */
export function ownClient(exports: unknown, props: Props): PaddockClient {
  return createClient({
    url: "https://paddock.invalid",
    token: "",
    fetch: (url, init) => (exports as WorkerExports).Paddock({ props }).fetch(url, init),
  });
}

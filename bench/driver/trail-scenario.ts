import { SetupError } from "../../scripts/local/shell.ts";
import type { Scenario } from "./scenarios.ts";

/** It has Paddock on both sides, and runs only locally. */
export function trailScenario(url: string): Scenario {
  return {
    name: "Warm command, with the trail",
    baseline: "Paddock with no trail",
    target: { ratio: 1.05 },
    samples: 20,
    async sample(_, side) {
      const body = JSON.stringify({ recorded: side === "paddock" });
      const response = await fetch(`${url}/bench/trail`, { method: "POST", body });
      if (!response.ok) throw new SetupError(`Timing the trail failed: ${await response.text()}`);
      return ((await response.json()) as { value: number }).value;
    },
  };
}

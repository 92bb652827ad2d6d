import type { EnvironmentReport, EnvironmentStep } from "../../protocol/api/environment.ts";
import { namesOf } from "../../protocol/environment/additions.ts";
import { plain } from "../../protocol/plain-text.ts";
import { duration } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { out } from "../output/style.ts";

export function describeEnvironment(report: EnvironmentReport): string {
  const { status, failure, leftOut, resolved, added, services, suggestion } = report;
  const facts = {
    Status: status,
    Packages: resolved.packages.join(", "),
    Tools: namesOf({ packages: [], tools: resolved.tools }).join(", "),
    Setup: resolved.setup,
    Services: services.map(({ name, running }) => `${name} (${running ? "running" : "stopped"})`).join(", "),
    Variables: Object.keys(resolved.env).join(", "),
    Browser: resolved.browser && "yes",
    Check: resolved.check,
    Added: namesOf(added).join(", "),
  };
  return [
    Object.entries(facts)
      .flatMap(([label, text]) => (text ? `${out.bold(label.padEnd(10))} ${oneLine(text)}` : []))
      .join("\n"),
    plain(failure ?? ""),
    plain(leftOut ?? ""),
    suggestion && `To keep what was added, put this in paddock.json:\n${plain(suggestion)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Each step's log under its name. A service that runs has a longer one than its start left. */
export function describeSteps({ steps, services }: EnvironmentReport): string {
  const outputOf = ({ name, untrustedOutput }: EnvironmentStep): string =>
    services.find((each) => `service ${each.name}` === name)?.untrustedOutput || untrustedOutput;
  return steps.map((step) => describeLog(`${step.name} (${duration(step.durationMs)})`, outputOf(step))).join("\n");
}

export function describeLog(title: string, output: string): string {
  const lines = plain(output).split("\n").filter(Boolean);
  return [oneLine(title), ...lines.map((line) => `  │ ${line}`)].join("\n");
}

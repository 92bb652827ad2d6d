import type { JSX } from "preact";
import type { Defaults } from "../../protocol/api/policy.ts";
import { BudgetFields, budgetIn } from "../ui/budget.tsx";
import { Field } from "../ui/fields.tsx";
import type { Values } from "../ui/form.tsx";
import { wordsIn } from "../ui/format.ts";

export function DefaultsFields({ egress, env = {}, budget }: Defaults): JSX.Element {
  return (
    <>
      <Field label="Egress rules" name="rules" placeholder="private-npm" defaultValue={egress?.rules?.join(", ")} />
      <Field
        label="Allowed hosts"
        name="hosts"
        placeholder="docs.example.com"
        class="wide"
        defaultValue={egress?.allow?.join(", ")}
      />
      <BudgetFields budget={budget} usual={budget === null ? "None" : "Default"} />
      <textarea
        name="env"
        aria-label="Variables"
        placeholder="Variables, as NAME=value on each line. The agent can read them."
        rows={2}
        spellcheck={false}
        defaultValue={linesOf(env)}
      />
    </>
  );
}

/** What the fields say, with the settings that they do not show as they were. */
export function defaultsFrom({ rules, hosts, env = "", ...more }: Values, before: Defaults = {}): Defaults {
  const egress = {
    ...before.egress,
    rules: rules ? wordsIn(rules) : undefined,
    allow: hosts ? wordsIn(hosts) : undefined,
  };
  return {
    ...before,
    egress: Object.values(egress).some((value) => value !== undefined) ? egress : undefined,
    budget: budgetIn(more) ?? (before.budget === null ? null : undefined),
    env: env ? Object.fromEntries(env.split(/\r?\n/).flatMap((line) => variableIn(line, before.env))) : undefined,
  };
}

function linesOf(env: Record<string, string>): string {
  return Object.entries(env)
    .map(([name, value]) => `${name}=${oneLine(value)}`)
    .join("\n");
}

function oneLine(value: string): string {
  return value.replaceAll(/\r?\n/g, "\\n").trim();
}

/** A value that has not been edited stays exactly as it was, though its line cannot show all of it. */
function variableIn(line: string, before: Record<string, string> = {}): [string, string][] {
  if (line.trim() === "") return [];
  const [, name, value] = /^\s*(\w+)\s*=(.*)$/.exec(line) ?? [];
  if (name === undefined || value === undefined) throw new Error("Write each variable as NAME=value.");
  const earlier = Object.hasOwn(before, name) ? before[name] : undefined;
  return [[name, earlier !== undefined && oneLine(earlier) === value.trim() ? earlier : value.trim()]];
}

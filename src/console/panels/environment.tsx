import type { ComponentChildren, JSX } from "preact";
import type { EnvironmentReport } from "../../protocol/api/environment.ts";
import { namesOf } from "../../protocol/environment/additions.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLLED, useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Added } from "../ui/additions.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { duration, wordsIn } from "../ui/format.ts";
import { Log } from "../ui/log.tsx";
import { Badge, Loaded, type Tone } from "../ui/states.tsx";

const TONES: Record<EnvironmentReport["status"], Tone> = {
  pending: "idle",
  preparing: "idle",
  ready: "good",
  failed: "bad",
};

export function Environment(): JSX.Element {
  const { sandbox, record } = useSandbox();
  // No event tells of a service's output, or of its end.
  const environment = useRead([record.id, "environment"], sandbox.getEnvironment, POLLED);
  const install: Submit = ({ names = "" }) => sandbox.addToEnvironment({ packages: wordsIn(names) });
  return (
    <>
      <Form verb="Install" class="toolbar" draft={`${record.id}.packages`} onSubmit={install}>
        <input
          name="names"
          class="grow mono"
          aria-label="Debian packages"
          placeholder="Debian packages"
          spellcheck={false}
          required
        />
      </Form>
      <Loaded query={environment}>{(report) => <Report {...report} />}</Loaded>
    </>
  );
}

function Report({ status, resolved, added, suggestion, services, steps }: EnvironmentReport): JSX.Element {
  const { sandbox } = useSandbox();
  const facts = Object.entries({
    Packages: resolved.packages.join(", "),
    Tools: namesOf({ packages: [], tools: resolved.tools }).join(", "),
    Setup: resolved.setup,
    Variables: Object.keys(resolved.env).join(", "),
    Browser: resolved.browser && "yes",
    Check: resolved.check,
  }).filter(([, text]) => text);
  const isDown = status === "failed" || (status === "ready" && services.some(({ running }) => !running));
  const builds = steps.filter(({ name }) => !name.startsWith("service "));
  return (
    <div class="stack">
      <div class="row">
        <Badge tone={TONES[status]}>{status}</Badge>
        {facts.length + services.length === 0 && (
          <small>It has only the image. A paddock.json adds packages, tools and services.</small>
        )}
        {isDown && <ActionButton verb="Prepare again" run={() => sandbox.prepareEnvironment()} />}
      </div>
      {facts.map(([label, text]) => (
        <div key={label}>
          <b>{label}</b> <span class="mono verbatim">{text}</span>
        </div>
      ))}
      <Added added={added} suggestion={suggestion} />
      {builds.map(({ name, durationMs, failure, untrustedOutput }) => (
        <Step key={name} title={name} output={untrustedOutput}>
          <small>{duration(durationMs)}</small>
          <Badge tone={failure ? "bad" : "idle"}>{failure ? "failed" : "done"}</Badge>
        </Step>
      ))}
      {services.map(({ name, running, untrustedOutput }) => (
        <Step key={name} title={`service ${name}`} output={untrustedOutput}>
          <Badge tone={running ? "good" : "idle"}>{running ? "running" : "stopped"}</Badge>
        </Step>
      ))}
    </div>
  );
}

function Step({
  title,
  output,
  children,
}: {
  title: string;
  output: string;
  children: ComponentChildren;
}): JSX.Element {
  const summary = (
    <>
      <b class="grow">{title}</b>
      {children}
    </>
  );
  return (
    <Disclosure class="card check-run" summary={summary}>
      {() => <Log label={title} output={output} />}
    </Disclosure>
  );
}

import type { JSX } from "preact";
import type { EnvironmentReport } from "../../protocol/api/environment.ts";
import { namesOf } from "../../protocol/environment/additions.ts";
import { runningTime } from "../../protocol/quantities.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLLED, useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Added } from "../ui/additions.tsx";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/cards.tsx";
import { Input } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { wordsIn } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { Log } from "../ui/tail.tsx";

export function Environment(): JSX.Element {
  const { sandbox, record } = useSandbox();
  // No event tells of a service's output, or of its end.
  const environment = useRead([record.id, "environment"], sandbox.getEnvironment, POLLED);
  const install: Submit = ({ names = "" }) => sandbox.addToEnvironment({ packages: wordsIn(names) });
  return (
    <>
      <Form verb="Install" class="toolbar" draft={`${record.id}.packages`} onSubmit={install}>
        <Input label="Debian packages" name="names" class="grow mono" placeholder="Debian packages" required />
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
        <Badge>{status}</Badge>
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
        <Disclosure
          key={name}
          title={name}
          summary={
            <>
              <small>{runningTime(durationMs)}</small>
              <Badge>{failure ? "failed" : "done"}</Badge>
            </>
          }
        >
          <Log label={name} output={untrustedOutput} />
        </Disclosure>
      ))}
      {services.map(({ name, running, untrustedOutput }) => (
        <Disclosure key={name} title={`service ${name}`} summary={<Badge>{running ? "running" : "stopped"}</Badge>}>
          <Log label={`service ${name}`} output={untrustedOutput} />
        </Disclosure>
      ))}
    </div>
  );
}

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ProviderStatus, StoredProvider } from "../../protocol/api/providers.ts";
import { WIRE_FORMATS, wireFormat } from "../../protocol/providers.ts";
import { may, signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { link } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/cards.tsx";
import { Field, SelectField } from "../ui/fields.tsx";
import { Form, type Submit, type Values } from "../ui/form.tsx";
import { Facts } from "../ui/rows.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { KeyForm, KeysLink, useProviders } from "./key-form.tsx";

const FORMATS = Object.fromEntries(
  wireFormat.options.map((format) => [format, WIRE_FORMATS[format].title.replace(/^\w+'s /, "")]),
);

export function Providers(): JSX.Element {
  const [stored, setStored] = useState<StoredProvider>();
  const providers = useProviders();
  const question = ({ name = "" }: Values): [string, string] | undefined =>
    providers.data?.items.some((each) => each.name === name.toLowerCase() && !each.keysUrl)
      ? [`Replace the server ${name}?`, "Its key is kept only if its address stays the same."]
      : undefined;
  const add: Submit = async ({ name = "", url = "", model = "", format, key }) =>
    setStored(await signedIn().paddock.putProvider({ name, url, model, format: wireFormat.parse(format), key }));
  return (
    <>
      <Loaded query={providers}>
        {({ items }) =>
          items.map((each) => <Provider key={each.name} provider={each} stored={stored} onStored={setStored} />)
        }
      </Loaded>
      {may("admin") && <h2>Your own gateway or model server</h2>}
      <Form verb="Add server" needs="admin" draft="provider" onSubmit={add} question={question} class="card">
        <Field label="Name" name="name" placeholder="local" required />
        <Field label="URL" name="url" type="url" placeholder="http://localhost:11434/v1" class="wide" required />
        <SelectField label="It speaks" name="format" choices={FORMATS} usual="openai-chat" />
        <Field label="Model" name="model" placeholder="qwen3-coder" required />
        <Field label="Its key" name="key" type="password" autocomplete="off" placeholder="None" />
      </Form>
    </>
  );
}

interface Props {
  readonly provider: ProviderStatus;
  /** The one that was last changed on this page. */
  readonly stored: StoredProvider | undefined;
  onStored(stored: StoredProvider): void;
}

function Provider({ provider, stored, onStored }: Props): JSX.Element {
  const { name, title, url, model, isReady, login, subscriber, keysUrl } = provider;
  const remove = (): Promise<unknown> => signedIn().paddock.deleteEgressRule({ name }).catch(ignoreMissing);
  const controls = (
    <>
      <Badge>{isReady ? "ready" : login ? "sign in again" : "no key"}</Badge>
      {!keysUrl && (
        <ActionButton verb="Remove server" needs="admin" run={remove} question={`Remove ${name}?`}>
          Agents that use it lose their model, and its key is deleted.
        </ActionButton>
      )}
    </>
  );
  return (
    <Card title={title} controls={controls}>
      <Facts
        of={[
          url,
          `${name}/${model}`,
          subscriber && `a subscription, only for ${subscriber}`,
          keysUrl && <KeysLink key="link" {...provider} />,
        ]}
      />
      <KeyForm provider={provider} onStored={onStored} />
      {stored?.name === name && (
        <Notice tone={stored.keyAccepted ? "idle" : "warn"}>
          {stored.keyAccepted ? `Saved, and ${title} answers.` : `Saved, but ${title} did not list its models.`}
        </Notice>
      )}
    </Card>
  );
}

/** Shown until some provider can serve an agent. */
export function NoKeyNotice(): JSX.Element | null {
  const { data } = useProviders();
  if (!data || data.items.some(({ isReady }) => isReady)) return null;
  return (
    <Notice tone="warn" controls={<a href={link(["providers"])}>Providers</a>}>
      Agents need an API key for a model provider, and none is set yet. You are asked for one when you start a task.
    </Notice>
  );
}

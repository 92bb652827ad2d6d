import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Webhook, type WebhookInput, type WebhookWithSecret, webhookEvent } from "../../protocol/api/webhooks.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Card } from "../ui/cards.tsx";
import { Checkbox, Field } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Facts } from "../ui/rows.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { Deliveries } from "./deliveries.tsx";

const USUAL_EVENTS = ["task.waiting", "task.done", "task.failed"];

type Put = (webhook: WebhookInput, idempotencyKey: string) => Promise<void>;

export function Webhooks(): JSX.Element {
  const { paddock } = signedIn();
  const webhooks = useRead(["webhooks"], () => paddock.listWebhooks(), POLLED);
  const [made, setMade] = useState<WebhookWithSecret>();
  const put: Put = async ({ name, url, events }, idempotencyKey) =>
    setMade(await paddock.putWebhook({ name, url, events, idempotencyKey }));

  return (
    <Loaded query={webhooks}>
      {({ items }) => (
        <>
          <WebhookForm taken={items.map(({ name }) => name)} put={put} />
          {items.length === 0 && (
            <Empty icon="bell" title="No webhooks">
              Paddock posts to a webhook, with a signature, whenever one of your tasks changes its status.
            </Empty>
          )}
          {items.map((webhook) => {
            const isMade = made?.name === webhook.name && made.updatedAt === webhook.updatedAt;
            return <Hook key={webhook.name} webhook={webhook} secret={isMade ? made.secret : undefined} put={put} />;
          })}
        </>
      )}
    </Loaded>
  );
}

function WebhookForm({ taken, put }: { taken: string[]; put: Put }): JSX.Element {
  const add: Submit = ({ name = "", url = "" }, key, data) => {
    const events = webhookEvent.array().parse(data.getAll("events"));
    if (events.length === 0) throw new Error("Choose at least one status.");
    if (taken.includes(name.toLowerCase())) throw new Error(`There is a webhook named ${name} already.`);
    return put({ name, url, events }, key);
  };
  return (
    <Form verb="Add webhook" needs="admin" kind="primary" draft="webhook" onSubmit={add} class="card">
      <Field label="Name" name="name" placeholder="ci" required />
      <Field label="URL" name="url" type="url" placeholder="https://ci.example.com/paddock" class="wide" required />
      <fieldset class="row wrap" aria-label="When a task is">
        <small>When a task is</small>
        {webhookEvent.options.map((event) => (
          <Checkbox
            key={event}
            label={event.replace("task.", "")}
            name="events"
            value={event}
            defaultChecked={USUAL_EVENTS.includes(event)}
          />
        ))}
      </fieldset>
    </Form>
  );
}

function Hook({ webhook, secret, put }: { webhook: Webhook; secret: string | undefined; put: Put }): JSX.Element {
  const { paddock } = signedIn();
  const { name, url, events } = webhook;
  const controls = (
    <>
      <ActionButton
        verb="New secret"
        needs="admin"
        run={(key) => put(webhook, key)}
        question={`Replace the secret of ${name}?`}
      >
        Its receiver cannot verify a request until it has the new one.
      </ActionButton>
      <ActionButton
        verb="Delete"
        needs="admin"
        run={() => paddock.deleteWebhook({ name }).catch(ignoreMissing)}
        question={`Delete ${name}?`}
      >
        Its pending deliveries are dropped.
      </ActionButton>
    </>
  );
  return (
    <Card title={name} controls={controls}>
      <Facts of={[url, events?.join(", ") ?? "every status"]} />
      {secret && (
        <Notice tone="warn">
          Copy its secret now, as it is shown only once: <code class="secret">{secret}</code>
        </Notice>
      )}
      <Deliveries name={name} />
    </Card>
  );
}

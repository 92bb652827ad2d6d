import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { GITHUB_EVENTS, type GitHubConnection } from "../../protocol/api/github.ts";
import { randomId } from "../../protocol/ids.ts";
import { may, signedIn } from "../state/account.ts";
import { POLLED, useRead } from "../state/query.ts";
import { link } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/cards.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Deliveries } from "./deliveries.tsx";

export function GitHub(): JSX.Element {
  const { paddock } = signedIn();
  const connection = useRead(["github"], () => paddock.getGitHub(), POLLED);
  const [secret, setSecret] = useState<string>();
  return (
    <Loaded query={connection}>
      {(now) => (
        <>
          {now.connected ? <Connected {...now} secret={secret} /> : <Connect {...now} onSecret={setSecret} />}
          <Deliveries />
        </>
      )}
    </Loaded>
  );
}

function Connect({
  host,
  hasCredential,
  onSecret,
}: GitHubConnection & { onSecret(secret: string): void }): JSX.Element {
  const { paddock } = signedIn();
  const [webhookSecret] = useState(() => randomId(40));
  const [setUpUrl, setSetUpUrl] = useState<string>();
  const makeApp: Submit = async ({ organization, publicUrl }) =>
    setSetUpUrl((await paddock.startGitHubApp({ organization, publicUrl })).url);
  const withToken: Submit = async ({ token }) => {
    if (token) {
      const { hosts, methods, paths, git, source, upstream } = await paddock.getEgressRule({ name: "github" });
      const credential = { header: "authorization", scheme: "basic", value: token } as const;
      await paddock.putEgressRule({
        name: "github",
        hosts,
        methods,
        paths,
        git,
        credential,
        ...(source === "owner" && { upstream }),
      });
    }
    // First, so that it is shown even if the reply is lost.
    onSecret(webhookSecret);
    await paddock.putGitHub({ webhookSecret });
  };
  return (
    <>
      <p>
        Paddock is not connected to {host}. Once it is, people can mention it in issues and review its pull requests. An
        app of your own is the quickest way.
      </p>
      <Form verb="Make an app" needs="admin" kind="primary" onSubmit={makeApp} class="card">
        <Field label="Organization" name="organization" placeholder="Your own account" />
        <Field label="Where GitHub can reach Paddock" name="publicUrl" type="url" placeholder={location.origin} />
      </Form>
      {setUpUrl && (
        <p>
          <a href={setUpUrl} target="_blank" rel="noreferrer">
            Open this link to make the app
          </a>
          , or pass it to an owner of the organization. It works once, for an hour.
        </p>
      )}
      <Form verb="Use a token" needs="admin" onSubmit={withToken} class="card">
        <Field
          label="Or a token, with a webhook that you add to each repository"
          name="token"
          type="password"
          autocomplete="off"
          placeholder={hasCredential ? "The one in the github egress rule" : undefined}
          required={!hasCredential}
        />
      </Form>
    </>
  );
}

function Connected({ host, appId, hookUrl, secret }: GitHubConnection & { secret: string | undefined }): JSX.Element {
  const { paddock } = signedIn();
  const check = useRead(["github check"], () => paddock.checkGitHub(), { enabled: may("member") });
  const disconnect = (
    <ActionButton verb="Disconnect" needs="admin" run={() => paddock.deleteGitHub()} question="Disconnect GitHub?">
      Paddock forgets the app's key and the webhook's secret, and refuses GitHub's events.
    </ActionButton>
  );
  return (
    <Card title={`Connected to ${host} with ${appId ? `the app ${appId}` : "a token"}`} controls={disconnect}>
      <small class="verbatim">
        Its events go to {hookUrl}. <a href={link(["automations"])}>An automation</a> says which repositories they start
        tasks in.
      </small>
      {secret && !appId && (
        <Notice tone="warn">
          Add a webhook with that URL to each repository, for the events {GITHUB_EVENTS.join(", ")}. Its secret is shown
          only once: <code class="secret">{secret}</code>
        </Notice>
      )}
      {may("member") && (
        <Loaded query={check}>
          {({ items }) =>
            items.map(({ ok, detail }) => (
              <div key={detail} class="row">
                <Badge>{ok ? "checked" : "fault"}</Badge>
                <small class="grow verbatim">{detail}</small>
              </div>
            ))
          }
        </Loaded>
      )}
    </Card>
  );
}

import { type Context, Hono } from "hono";
import { html } from "hono/html";
import type { Env } from "../../env.ts";
import { explain } from "../../operations/explain.ts";
import { connectNewApp, formForNewApp, receiveDelivery, type Visit } from "../../operations/github-hooks.ts";
import { readText } from "../../protocol/bounded-body.ts";
import { name } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import { errorPage, plainPage } from "../error-page.ts";

type HookEnv = { Bindings: { readonly env: Env; readonly exports: unknown } };

/** Under `/hooks/github`: GitHub's events, and the pages before and after GitHub's own when a person makes an app. */
export const gitHubHooks = new Hono<HookEnv>();

function visitOf({ env: { env, exports }, req }: Context<HookEnv>): Visit {
  return { env, exports, owner: validate(name, req.param("owner")), origin: new URL(req.url).origin };
}

function failurePage(error: unknown): Response {
  return errorPage("GitHub was not connected", explain(error, "connecting GitHub"));
}

gitHubHooks.post("/:owner", async (c) => {
  await receiveDelivery(visitOf(c), {
    id: c.req.header("x-github-delivery") ?? "",
    event: c.req.header("x-github-event") ?? "",
    signature: c.req.header("x-hub-signature-256") ?? "",
    body: await readText(c.req.raw, limits.gitHubDeliveryBytes),
  });
  return c.json({ ok: true }, 202);
});

gitHubHooks.get("/:owner/new-app", (c) =>
  formForNewApp(visitOf(c), c.req.query("state") ?? "").then(({ action, manifest }) => {
    const body = html`<p>GitHub will ask you to name an app for Paddock, and then to choose its repositories.</p>
<form method="post" action="${action}">
  <input type="hidden" name="manifest" value="${manifest}">
  <button>Continue to GitHub</button>
</form>`;
    return plainPage("Connect GitHub", body);
  }, failurePage),
);

gitHubHooks.get("/:owner/made", (c) =>
  connectNewApp(visitOf(c), c.req.query("state") ?? "", c.req.query("code") ?? "").then(
    (next) => c.redirect(next),
    failurePage,
  ),
);

import { Hono } from "hono";
import type { Env } from "../../env.ts";
import { logInfo } from "../../objects/log.ts";
import { explain } from "../../operations/explain.ts";
import { continueSignIn, finishSignIn, startSignIn } from "../../operations/sign-in/flow.ts";
import { providerOf } from "../../operations/sign-in/settings.ts";
import { CALLBACK_PATH, START_PATH, signInRoutes, signInStart } from "../../protocol/sign-in.ts";
import { validate } from "../../protocol/validate.ts";
import { errorPage, wantsPage } from "../error-page.ts";
import { PRIVATE, redirect } from "./private-replies.ts";
import { readInput } from "./read-input.ts";

/** The routes that lead to a token, and so need none. */
export const signIn = new Hono<{ Bindings: { env: Env } }>();

signIn.get(signInRoutes.getProvider.path, (c) => c.json({ provider: providerOf(c.env.env)?.kind ?? null }));

signIn.get(START_PATH, async (c) =>
  redirect(await startSignIn(c.env.env, c.req.raw, validate(signInStart, c.req.query()))),
);

signIn.get(CALLBACK_PATH, async (c) => redirect(await continueSignIn(c.env.env, new URL(c.req.url))));

signIn.post(signInRoutes.finishSignIn.path, async (c) => {
  const route = signInRoutes.finishSignIn;
  const input = validate(route.input, await readInput(route, c.req.raw, {}));
  return Response.json(await finishSignIn(c.env.env, input), { headers: PRIVATE });
});

signIn.onError((cause, c) => {
  const error = explain(cause, "signIn");
  logInfo("call refused", { operation: "signIn", code: error.code });
  return wantsPage(c.req.raw) ? errorPage("You are not signed in", error) : error.toResponse();
});

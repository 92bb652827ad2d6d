import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const CLIENT = { client_id: "paddock", client_secret: "made-up-client-secret" };

/** A certified OpenID provider on loopback. `accounts` has the claims for each login, and there are no passwords. */
export async function startIdentityProvider(paddockUrl, accounts) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [`${paddockUrl}/auth/callback`] }],
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["made-up-cookie-key"] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    // Its own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context, error) => Object.assign(context, { body: error }),
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });

  async function interact(request, response) {
    const accountId = new URL(request.url, issuer).searchParams.get("login");
    if (!accountId) {
      response.setHeader("content-type", "text/html");
      return response.end('<form><label>Login <input name="login"></label> <button>Continue</button></form>');
    }
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const serve = provider.callback();
  server.keepAliveTimeout = 0;
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? interact : serve)(request, response),
  );
  return {
    settings: {
      PADDOCK_OIDC_ISSUER: issuer,
      PADDOCK_OIDC_CLIENT_ID: CLIENT.client_id,
      PADDOCK_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "tickets", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "whoami", description: "Who calls.", inputSchema: { type: "object" } }] }),
  "tools/call": (_, text) => ({ content: [{ type: "text", text }] }),
};

/**
 * An MCP server on loopback, and the certified OAuth server that guards it. That server registers clients, rotates refresh
 * tokens, and ends a grant whose old refresh token is used again. Everyone who comes to it is Ann, and agrees.
 */
export async function startGuardedMcpServer() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["made-up-cookie-key"] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { getResourceServerInfo: (_, audience) => ({ scope: "tickets", audience }) },
    },
    rotateRefreshToken: true,
    renderError: (context, error) => Object.assign(context, { body: error }),
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  });
  const issued = [];
  provider.on("access_token.saved", (token) => issued.push(token));

  async function agree(request, response) {
    const { client_id: clientId, resource } = (await provider.interactionDetails(request, response)).params;
    const grant = new provider.Grant({ accountId: "ann", clientId });
    grant.addOIDCScope("offline_access");
    grant.addResourceScope(resource, "tickets");
    const result = { login: { accountId: "ann" }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }
  const serve = provider.callback();
  server.keepAliveTimeout = 0;
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? agree : serve)(request, response),
  );

  const mcp = await startUpstream(async ({ method: verb, url, headers, body }, response) => {
    const resource = `${mcp.url}/mcp`;
    const json = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
    if (url === "/metadata") return json({ resource, authorization_servers: [issuer] });
    if (verb !== "POST") return response.writeHead(405).end("POST only");
    const token = await provider.AccessToken.find(headers.authorization?.replace("Bearer ", ""));
    if (token?.aud !== resource) {
      const challenge = `Bearer resource_metadata="${mcp.url}/metadata", scope="tickets"`;
      return response.writeHead(401, { "www-authenticate": challenge }).end();
    }
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const result = RESULTS[method]?.(params, `${token.accountId}, with ${token.jti}`);
    json({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "No such method." } }) });
  });

  return {
    url: mcp.url,
    /** The access tokens so far. */
    issued,
    revokeAccessToken: () => issued.at(-1).destroy(),
    hasGrant: async () => (await provider.Grant.find(issued.at(-1).grantId)) !== undefined,
    close() {
      mcp.close();
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Plays a browser at that server, and returns the address to which it is sent back. */
export async function browse(address) {
  const cookies = new Map();
  let url = new URL(address);
  while (url.origin === new URL(address).origin) {
    const reply = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    if (!reply.headers.has("location")) throw new Error(await reply.text());
    url = new URL(reply.headers.get("location"), url);
  }
  return url;
}

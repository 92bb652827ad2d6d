import * as z from "zod";
import { hostOf, isPublicHost } from "../policy/addresses.ts";
import { checkDestination } from "../policy/destinations.ts";
import { PaddockError } from "../protocol/errors.ts";
import { jsonOf, send } from "./http.ts";

const address = z.url({ protocol: /^https?$/ });
const names = z.array(z.string()).optional();

/** A call that changes nothing. Many MCP servers answer only a `POST` with their challenge. */
const PROBE = {
  method: "POST",
  headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
};

const resourceMetadata = z.object({
  resource: address,
  authorization_servers: z.tuple([address], z.unknown()),
  scopes_supported: names,
});

const serverMetadata = z.object({
  issuer: address,
  authorization_endpoint: address,
  token_endpoint: address,
  registration_endpoint: address.optional(),
  revocation_endpoint: address.optional(),
  scopes_supported: names,
  token_endpoint_auth_methods_supported: names,
  authorization_response_iss_parameter_supported: z.boolean().optional(),
});
export type OAuthServer = z.output<typeof serverMetadata>;

/** An OAuth server, and what to ask it for. */
export interface Found {
  readonly server: OAuthServer;
  readonly resource?: string | undefined;
  readonly scope?: string | undefined;
}

/**
 * Finds an OAuth server, starting from an address that the caller named. Each address that it is told of obeys the rules
 * of an upstream. Even for the admin token, a public server cannot lead it off the public internet.
 */
export class Discovery {
  readonly #start: URL;
  readonly #mayBePrivate: boolean;

  constructor(field: string, start: string, admin: boolean) {
    checkDestination(field, start, admin);
    this.#start = new URL(start);
    this.#mayBePrivate = !isPublicHost(hostOf(this.#start));
  }

  /** As MCP specifies (RFC 9728). `knownAs` is the resource's own address, where the start is its rule's upstream. */
  async fromResource(knownAs: URL): Promise<Found> {
    const start = this.#start;
    const challenge = (await send(start.href, PROBE)).headers.get("www-authenticate") ?? "";
    const stated = (name: string): string | undefined => new RegExp(`[ ,]${name}="?([^",]+)`).exec(challenge)?.[1];
    const wellKnown = `${start.origin}/.well-known/oauth-protected-resource`;
    const places = [
      stated("resource_metadata")?.replace(knownAs.origin, start.origin),
      wellKnown + pathOf(start),
      wellKnown,
    ];
    const metadata = await this.#firstDocument(places, resourceMetadata);
    // A server from before that standard is its own OAuth server.
    if (!metadata) return { server: await this.server(start.origin), resource: knownAs.href };
    // Or it could get, and pass on, a token that is meant for another service.
    if (![start.origin, knownAs.origin].includes(new URL(metadata.resource).origin)) {
      throw new PaddockError("upstream_failed", `${knownAs.host} asks for a token for another resource than itself.`);
    }
    const server = await this.server(metadata.authorization_servers[0]);
    return { server, resource: metadata.resource, scope: stated("scope") ?? metadata.scopes_supported?.join(" ") };
  }

  /** By RFC 8414, or else OpenID Connect's discovery. */
  async server(issuer: string = this.#start.href): Promise<OAuthServer> {
    const { origin } = new URL(issuer);
    const path = pathOf(new URL(issuer));
    const places = [
      `${origin}/.well-known/oauth-authorization-server${path}`,
      `${origin}/.well-known/openid-configuration${path}`,
      `${origin}${path}/.well-known/openid-configuration`,
    ];
    const server = await this.#firstDocument(places, serverMetadata);
    if (!server || new URL(server.issuer).origin !== origin) {
      const advice = "Name the MCP server's whole address, the OAuth issuer, or its two endpoints.";
      throw new PaddockError("upstream_failed", `${origin}${path} publishes no OAuth metadata of its own. ${advice}`);
    }
    for (const endpoint of [server.token_endpoint, server.registration_endpoint, server.revocation_endpoint]) {
      if (endpoint) this.#check(endpoint);
    }
    return server;
  }

  async #firstDocument<T>(places: (string | undefined)[], schema: z.ZodType<T>): Promise<T | undefined> {
    for (const place of new Set(places)) {
      if (!place || !address.safeParse(place).success) continue;
      this.#check(place);
      const response = await send(place, { headers: { accept: "application/json" } });
      const document = response.ok && schema.safeParse(await jsonOf(response)).data;
      if (document) return document;
    }
    return undefined;
  }

  #check(url: string): void {
    checkDestination(`The address ${new URL(url).origin}, to which ${this.#start.host} leads`, url, this.#mayBePrivate);
  }
}

function pathOf({ pathname }: URL): string {
  return pathname.replace(/\/$/, "");
}

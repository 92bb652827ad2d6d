import type { Env } from "../env.ts";
import { type Credential, DEFAULT_GIT_POLICY } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { unquoted } from "../protocol/pasted-key.ts";
import { PROVIDERS, type ProviderName, providerName, WIRE_FORMATS } from "../protocol/providers.ts";
import { SUBSCRIPTION_TOKEN, whereAnthropicWantsIt } from "./anthropic-keys.ts";
import { GITHUB_DOWNLOADS } from "./github-downloads.ts";
import { GO_HOSTS } from "./go-proxy.ts";
import { keyAdvice } from "./providers.ts";
import type { Rule } from "./rule.ts";

const BUILT_IN = { source: "built-in", byDefault: true, credentials: [], variables: [] } as const;
const BEARER = { header: "authorization", scheme: "bearer" } as const;
export const GATEWAY_TOKEN = { header: "cf-aig-authorization", scheme: "bearer" } as const;

/** The rules that every deployment has, with the keys that this one's secrets hold. */
export function builtInRules(env: Env): Rule[] {
  return [
    ...providerName.options.map((name) => provider(env, name)),
    {
      ...BUILT_IN,
      name: "github",
      byDefault: false,
      hosts: ["github.com", "api.github.com", "codeload.github.com"],
      git: DEFAULT_GIT_POLICY,
      credentials: secret(env, "GITHUB_TOKEN", { header: "authorization", scheme: "basic" }),
    },
    npm(env),
    packageSource(env, "debian", "PADDOCK_DEBIAN_SOURCES"),
    packageSource(env, "conda", "PADDOCK_CONDA_CHANNEL"),
    registry("yarn", ["registry.yarnpkg.com", "repo.yarnpkg.com"]),
    registry("pypi", ["pypi.org", "files.pythonhosted.org"]),
    registry("crates", ["index.crates.io", "static.crates.io"]),
    registry("go", [...GO_HOSTS]),
    registry("maven", ["repo.maven.apache.org", "repo1.maven.org"]),
    registry("gradle", [
      "services.gradle.org",
      "downloads.gradle.org",
      "plugins.gradle.org",
      "plugins-artifacts.gradle.org",
    ]),
    registry("rubygems", ["rubygems.org", "index.rubygems.org"]),
    // For the headers of a Node that brought none, which node-gyp downloads.
    registry("node", ["nodejs.org"]),
    { ...registry(GITHUB_DOWNLOADS.name, GITHUB_DOWNLOADS.hosts), paths: GITHUB_DOWNLOADS.paths },
  ];
}

function provider(env: Env, name: ProviderName): Rule {
  const { host, formats, basePath, paths, variables, gateway: inGateway } = PROVIDERS[name];
  const apiKey = secret(env, variables[0], { ...WIRE_FORMATS[formats[0]].keyPlace, env: variables[0] });
  const keys =
    name === "anthropic"
      ? [...apiKey, ...secret(env, SUBSCRIPTION_TOKEN.env, SUBSCRIPTION_TOKEN)].map((key) => whereAnthropicWantsIt(key))
      : apiKey;
  const gateway = address(env, "PADDOCK_AI_GATEWAY_URL");
  // A gateway may hold the provider's key itself, so its token alone is enough.
  const gatewayToken = secret(env, "PADDOCK_AI_GATEWAY_TOKEN", GATEWAY_TOKEN);
  const credentials = [...keys.slice(0, 1), ...(gateway ? gatewayToken : [])];
  return {
    ...BUILT_IN,
    name,
    hosts: [host],
    methods: ["GET", "POST"],
    paths: paths.map((path) => `${basePath}${path}`),
    upstream: gateway && `${gateway.origin}${gateway.pathname.replace(/\/+$/, "")}/${inGateway.folder}`,
    upstreamPrefix: gateway && inGateway.replaces,
    credentials,
    variables: credentials.length > 0 ? [keys[0]?.env ?? variables[0]] : variables,
    unusable: credentials.length > 0 ? undefined : keyAdvice(name),
  };
}

function registry(name: string, hosts: string[]): Rule {
  return { ...BUILT_IN, name, hosts, methods: ["GET", "HEAD"] };
}

/** The registry is whichever the deployment's own npm uses, so a mirror serves its sandboxes too. */
function npm(env: Env): Rule {
  const url = address(env, "PADDOCK_NPM_REGISTRY");
  if (!url) return registry("npm", []);
  const prefix = url.pathname.replace(/\/*$/, "/");
  return {
    ...registry("npm", [url.hostname]),
    // A mirror's host may serve other things, even a relay such as a Go proxy. It may keep its tarballs among them.
    paths: prefix === "/" ? undefined : [`${prefix}*`, "/*.tgz"],
    upstream: url.origin,
    // A credential never travels in clear.
    credentials: url.protocol === "https:" ? secret(env, "NPM_TOKEN", BEARER) : [],
    credentialPrefix: prefix,
    clientSettings: {
      NPM_CONFIG_GLOBALCONFIG: "/opt/paddock/npmrc",
      PADDOCK_NPM_REGISTRY: `https://${url.hostname}${url.pathname}`,
    },
  };
}

/** Only the folders that the image's own client reads. conda-forge's host also has channels that anyone can fill. */
function packageSource(env: Env, name: string, variable: string): Rule {
  const urls = (text(env, variable)?.split(/\s+/) ?? []).map((value) => urlIn(variable, value));
  const paths = urls.map(({ pathname }) => pathname.replace(/\/*$/, "/*"));
  return { ...registry(name, [...new Set(urls.map(({ hostname }) => hostname))]), paths };
}

function text(env: Env, name: string): string | undefined {
  const value = env[name];
  return (typeof value === "string" && value.trim()) || undefined;
}

function secret(env: Env, name: string, place: Omit<Credential, "value">): Credential[] {
  const value = text(env, name);
  return value ? [{ ...place, value: unquoted(value) }] : [];
}

function address(env: Env, name: string): URL | undefined {
  const value = text(env, name);
  return value === undefined ? undefined : urlIn(name, value);
}

function urlIn(name: string, value: string): URL {
  if (/^https?:\/\//i.test(value) && URL.canParse(value)) return new URL(value);
  throw new PaddockError("unavailable", `The Worker variable ${name} must be a URL that starts with https://.`);
}

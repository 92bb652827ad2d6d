import * as z from "zod";

/** What a container holds in place of every key. */
export const PLACEHOLDER_KEY = "paddock-placeholder";

/** An API in which models are called. Several providers speak each. */
export const wireFormat = z.enum(["anthropic-messages", "openai-responses", "openai-chat", "gemini"]);
export type WireFormat = z.infer<typeof wireFormat>;

interface Format {
  readonly title: string;
  /** The paths of calls whose replies state their usage. */
  readonly calls: RegExp;
  /** The paths of calls that cost nothing. */
  readonly freeCalls?: RegExp;
  /** The path of the usual call, under the base path. `*` stands for the model. */
  readonly callPath: string;
  /** The usual start of every path. */
  readonly basePath: string;
  /** How a key is usually sent. */
  readonly keyPlace: { readonly header: string; readonly scheme: "raw" | "bearer" };
}

const BEARER = { header: "authorization", scheme: "bearer" } as const;

export const WIRE_FORMATS: Readonly<Record<WireFormat, Format>> = {
  "anthropic-messages": {
    title: "Anthropic's Messages",
    calls: /\/messages$/,
    callPath: "/messages",
    freeCalls: /\/messages\/count_tokens$/,
    basePath: "/v1",
    keyPlace: { header: "x-api-key", scheme: "raw" },
  },
  "openai-responses": {
    title: "OpenAI's Responses",
    calls: /\/responses(\/compact)?$/,
    callPath: "/responses",
    freeCalls: /\/responses\/input_tokens$/,
    basePath: "/v1",
    keyPlace: BEARER,
  },
  "openai-chat": {
    title: "OpenAI's Chat Completions",
    calls: /\/(completions|embeddings)$/,
    callPath: "/chat/completions",
    basePath: "/v1",
    keyPlace: BEARER,
  },
  gemini: {
    title: "Google's Gemini",
    calls: /\/models\/[^/]+:(generateContent|streamGenerateContent)$/,
    callPath: "/models/*:generateContent",
    freeCalls: /\/models\/[^/]+:countTokens$/,
    basePath: "/v1beta",
    keyPlace: { header: "x-goog-api-key", scheme: "raw" },
  },
};

/** Each is also the name of its built-in egress rule. */
export const providerName = z.enum(["anthropic", "openai", "openrouter", "google"]);
export type ProviderName = z.infer<typeof providerName>;

export interface Provider {
  readonly title: string;
  readonly host: string;
  /** Its own first, which decides how its key is sent. */
  readonly formats: readonly [WireFormat, ...WireFormat[]];
  readonly basePath: string;
  /** What its built-in rule allows, under `basePath`. */
  readonly paths: readonly string[];
  /** Where programs look for its key. The first is also the name of the Worker's secret. */
  readonly variables: readonly [string, ...string[]];
  /** Where a person gets a key. */
  readonly keysUrl: string;
  /** Under `basePath`: a `GET` that costs nothing, and fails if the key is wrong. */
  readonly keyCheckPath: string;
  /** How the keys that it issues begin. */
  readonly keyPrefix: RegExp;
  /** Used when no model is named, unless the agent picks its own. */
  readonly model: string;
  /** The models that search the web with no tool declared. The provider guard refuses them. */
  readonly searchingModels?: RegExp;
  /** Its folder in Cloudflare's AI Gateway, and the start of a path that this folder stands for. */
  readonly gateway: { readonly folder: string; readonly replaces?: string };
}

export const PROVIDERS: Readonly<Record<ProviderName, Provider>> = {
  anthropic: {
    title: "Anthropic",
    host: "api.anthropic.com",
    formats: ["anthropic-messages"],
    basePath: "/v1",
    paths: ["/messages", "/messages/count_tokens", "/models", "/models/*"],
    variables: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"],
    keysUrl: "https://platform.claude.com/settings/keys",
    keyCheckPath: "/models",
    keyPrefix: /^sk-ant-/,
    model: "claude-sonnet-5",
    gateway: { folder: "anthropic" },
  },
  openai: {
    title: "OpenAI",
    host: "api.openai.com",
    formats: ["openai-responses", "openai-chat"],
    basePath: "/v1",
    paths: ["/responses", "/responses/compact", "/chat/completions", "/models"],
    variables: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    keysUrl: "https://platform.openai.com/api-keys",
    keyCheckPath: "/models",
    keyPrefix: /^sk-(proj-|svcacct-|\w+T3BlbkFJ)/,
    model: "gpt-5.2",
    searchingModels: /-search-(preview|api)/,
    gateway: { folder: "openai", replaces: "/v1" },
  },
  openrouter: {
    title: "OpenRouter",
    host: "openrouter.ai",
    formats: ["openai-chat", "anthropic-messages", "openai-responses"],
    basePath: "/api/v1",
    paths: ["/chat/completions", "/messages", "/messages/count_tokens", "/responses", "/models"],
    variables: ["OPENROUTER_API_KEY"],
    keysUrl: "https://openrouter.ai/keys",
    // Its list of models is public.
    keyCheckPath: "/key",
    keyPrefix: /^sk-or-/,
    model: "anthropic/claude-sonnet-5",
    // A preset is a stored request, which may hold tools.
    searchingModels: /:online|@preset|perplexity|^sonar|deep-research|groq\W+compound|openrouter\W+fusion/,
    gateway: { folder: "openrouter", replaces: "/api" },
  },
  google: {
    title: "Google",
    host: "generativelanguage.googleapis.com",
    formats: ["gemini"],
    basePath: "/v1beta",
    paths: ["/models", "/models/*"],
    variables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    keysUrl: "https://aistudio.google.com/apikey",
    keyCheckPath: "/models",
    keyPrefix: /^AIza/,
    model: "gemini-flash-latest",
    gateway: { folder: "google-ai-studio" },
  },
};

export function isProviderName(name: string): name is ProviderName {
  return Object.hasOwn(PROVIDERS, name);
}

/** What an agent needs of a provider. */
export interface ModelNeeds {
  /** The provider that it is made for, which is tried first. */
  readonly provider: ProviderName;
  /** The formats that it speaks, the best first. */
  readonly formats: readonly WireFormat[];
  /** At its own provider it needs no model to be named. */
  readonly picksOwnModel?: boolean | undefined;
  /** Anthropic's terms keep a Claude subscription to its own programs. */
  readonly takesClaudeSubscription?: boolean | undefined;
}

/** Where an agent sends its model calls. Its key is always `PLACEHOLDER_KEY`. */
export const modelEndpoint = z.object({
  rule: z.string(),
  /** Absent for an endpoint that a rule declares. */
  provider: providerName.optional(),
  format: wireFormat,
  /** With the base path, as in `https://api.openai.com/v1`. */
  baseUrl: z.string(),
  /** As the provider names it. Absent if the agent's own default applies. */
  model: z.string().optional(),
  /** The rule has `providerFetches`, so the provider's web search may be offered. */
  fetches: z.boolean(),
});
export type ModelEndpoint = z.infer<typeof modelEndpoint>;

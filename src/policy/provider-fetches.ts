import { PROVIDERS, type WireFormat } from "../protocol/providers.ts";

/** Tools that the caller runs itself, or that stay within the provider. One that is new is refused until it is known. */
const CONTAINED_TOOL =
  /^(custom|function|namespace|local_shell|apply_patch|image_generation|(tool|file)_search\w*|computer\w*|(bash|text_editor|memory|advisor|wait)_\d+)$/;
/** Refused wherever they are declared, as a message can add tools too. */
const CONNECTING_TOOL = /^(mcp|mcp_toolset|web_(fetch|search)_\d+|openrouter:\w+)$/;

// Gemini declares a tool by a key, in camel case or with underscores. Gateways pass such keys on from other formats.
const CONTAINED_GEMINI_TOOL = /^(function_?declarations|computer_?use|file_?search)$/;
const CONNECTING_GEMINI_TOOL = /^(google_?(search\w*|maps)|url_?context|code_?execution|enterprise_?web_?search)$/;
const GOOGLES_OWN_FILE = /^https:\/\/generativelanguage\.googleapis\.com\/v1(beta)?\/files\/[\w-]+$/;

/** The plugins of OpenRouter that work only on what the request holds. */
const CONTAINED_PLUGIN = /^(response-healing|context-compression|file-parser)$/;
/** Options that turn on a search, load a stored request, or point a gateway at another server. */
const CONNECTING_OPTION = /^(web_search_options|search_parameters|enable_search|preset|api_base|base_url)$/;
const SEARCHING_MODELS = Object.values(PROVIDERS).flatMap(({ searchingModels }) => searchingModels ?? []);

const URL_FIELD = /^((image|file|video|audio|server)_?url|file_?uri)$/;
/** As the scanner gives it: perhaps with escaped slashes, and cut short. */
const BASE64 = /^([\w+/=]|\\[/u])*\\?…?$/;
/** What lies under these is the caller's own data, in which any name may appear. */
const SCHEMA = /^((input|output)_schema|input_examples|parameters|schema|(parameters|response)_?(json_?)?schema)$/;
/** The same goes for metadata, and for what tools were given and gave back. These are paths, without underscores. */
const CALLERS_DATA =
  /^(metadata|messages content input|input arguments|(generatecontentrequest )?(contents parts function(call args|response response)|tools functiondeclarations)) /;

/**
 * Names what would make a provider connect to another host, if this value of a request does. `keys` lead to the value.
 * Each value is judged alone, so that neither the order of keys nor a repeated one can matter.
 */
export function connectionAskedFor(
  keys: readonly string[],
  value: string | true,
  format?: WireFormat,
): string | undefined {
  const found = byKey(keys, format) ?? (value === true ? undefined : byText(keys, value));
  return found && !isCallersData(keys) ? found : undefined;
}

function byKey(keys: readonly string[], format: WireFormat | undefined): string | undefined {
  const [parent, key = ""] = [keys.at(-2), keys.at(-1)];
  if (/^mcp_?servers$/.test(key)) return "mcp_servers";
  if ((keys.length === 1 || parent === "extra_body") && CONNECTING_OPTION.test(key)) return key;
  if (parent !== "tools") return undefined;
  const isRefused = format === "gemini" ? !CONTAINED_GEMINI_TOOL.test(key) : CONNECTING_GEMINI_TOOL.test(key);
  return isRefused ? named("tool", key) : undefined;
}

function byText(keys: readonly string[], value: string): string | undefined {
  const [parent = "", key = ""] = [keys.at(-2), keys.at(-1)];
  if (key === "type" && (parent === "tools" ? !CONTAINED_TOOL.test(value) : CONNECTING_TOOL.test(value))) {
    return named("tool", value);
  }
  if (parent === "plugins" && key === "id" && !CONTAINED_PLUGIN.test(value)) return named("plugin", value);
  if (key === "model" || key === "models" || key === "fallbacks") {
    // The end of a name that was cut short could be anything.
    const maySearch = value.endsWith("…") || SEARCHING_MODELS.some((models) => models.test(value.toLowerCase()));
    if (maySearch) return "a model that searches the web";
  }
  const field = key === "url" || key === "data" ? parent : key;
  const isUrl = URL_FIELD.test(field) || (key === "url" && parent === "source");
  const mayBeUrl = /^(file_?data|input_audio)$/.test(field) && !BASE64.test(value);
  const staysThere = value.startsWith("data:") || GOOGLES_OWN_FILE.test(value);
  return (isUrl || mayBeUrl) && !staysThere ? `a URL in ${field}` : undefined;
}

/** The name is the container's text, so only a plain one is repeated. */
function named(kind: string, name: string): string {
  return /^[\w:-]{1,40}$/.test(name) ? `the ${kind} ${name}` : `an unknown ${kind}`;
}

function isCallersData(keys: readonly string[]): boolean {
  // A stored prompt's variables hold images and files, under names that the caller picks.
  if (keys[0] === "prompt") return false;
  const path = `${keys.slice(0, 5).join(" ").replaceAll("_", "")} `;
  return CALLERS_DATA.test(path) || keys.some((key) => SCHEMA.test(key));
}

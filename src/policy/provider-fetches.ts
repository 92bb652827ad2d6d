/** Tools that the caller runs itself, or that stay within the provider. One that is new is refused until it is known. */
const CONTAINED_TOOL =
  /^(custom|function|namespace|local_shell|apply_patch|image_generation|(tool|file)_search\w*|computer\w*|(bash|text_editor|memory|advisor|wait)_\d+)$/;
/** Refused wherever they are declared, as a message can add tools too. */
const CONNECTING_TOOL = /^(mcp|mcp_toolset|web_(fetch|search)_\d+)$/;
const FETCHED = new Set(["image_url", "file_url", "server_url"]);
/** What lies under these is the caller's own data, in which any name may appear. */
const SCHEMAS = new Set(["input_schema", "output_schema", "input_examples", "parameters", "schema"]);

/** Each value is judged alone, so that neither the order of keys nor a repeated one can matter. */
export function wayOut(keys: readonly string[], value: string): string | undefined {
  const [parent = "", key = ""] = [keys.at(-2), keys.at(-1)];
  if (key === "type" && (parent === "tools" ? !CONTAINED_TOOL.test(value) : CONNECTING_TOOL.test(value))) {
    return /^\w{1,40}$/.test(value) ? `the tool ${value}` : "an unknown tool";
  }
  // Some of OpenAI's models search the web with no tool declared.
  if (key === "model" && /-search-(preview|api)/.test(value)) return "a model that searches the web";
  if (parent === "mcp_servers") return parent;
  const field = key === "url" ? parent : key;
  const isFetched = FETCHED.has(field) || (key === "url" && parent === "source");
  return isFetched && !value.startsWith("data:") ? `a URL in ${field}` : undefined;
}

export function isCallersData(keys: readonly string[]): boolean {
  // A stored prompt's variables hold images and files, under names that the caller picks.
  if (keys[0] === "prompt") return false;
  const isToolInput = keys[0] === "messages" && keys[1] === "content" && keys[2] === "input";
  const isSearchInput = keys[0] === "input" && keys[1] === "arguments";
  return isToolInput || isSearchInput || keys[0] === "metadata" || keys.some((key) => SCHEMAS.has(key));
}

import { shellWord } from "../../protocol/plain-text.ts";
import { pathFields, type Route, takesBytes, takesJson } from "../../protocol/route.ts";

/** One entry of `x-codeSamples`, the extension that OpenAPI renderers know. */
interface CodeSample {
  readonly lang: string;
  readonly label: string;
  readonly source: string;
}

interface Call {
  /** The client's method. */
  readonly name: string;
  /** With its whole path. */
  readonly route: Route;
  /** All but the fields in the path, and a raw body. */
  readonly input: object;
}

const HANDSHAKE = [
  "connection: upgrade",
  "upgrade: websocket",
  "sec-websocket-version: 13",
  "sec-websocket-key: cGFkZG9jay1leGFtcGxlIQ==",
];

export function codeSamples(call: Call): CodeSample[] {
  return [
    { lang: "Shell", label: "curl", source: curl(call) },
    { lang: "TypeScript", label: "TypeScript", source: typescript(call) },
  ];
}

/** The server's address, the token and each field in the path are variables of the shell. */
function curl({ route, input }: Call): string {
  const path = route.path.replaceAll(/\{(\w+)\}/g, (_, field: string) => `$${field.toUpperCase()}`);
  const query = takesJson(route) ? "" : String(new URLSearchParams(input as Record<string, string>));
  const streams = route.reply === "events" || route.reply === "socket";
  const options = `${streams ? "-N " : ""}${route.method === "GET" ? "" : `-X ${route.method} `}`;
  return [
    `curl ${options}"$PADDOCK_URL${path}${query && `?${query}`}"`,
    '-H "authorization: Bearer $PADDOCK_TOKEN"',
    ...(route.reply === "socket" ? HANDSHAKE.map((header) => `-H ${shellWord(header)}`) : []),
    ...(takesJson(route) ? ["-H 'content-type: application/json'", `-d ${shellWord(JSON.stringify(input))}`] : []),
    ...(takesBytes(route) ? ['-T "$FILE"'] : []),
  ].join(" \\\n  ");
}

function typescript({ name, route, input }: Call): string {
  const [first, ...others] = pathFields(route.path);
  const [target, ids] = first === "sandbox" ? ["sandbox", others] : ["paddock", pathFields(route.path)];
  const given = Object.entries(input).map(([field, value]) => `${field}: ${JSON.stringify(value)}`);
  const fields = [...ids, ...given, ...(takesBytes(route) ? ["body"] : [])];
  const argument = fields.length > 0 ? `{ ${fields.join(", ")} }` : "";
  if (route.reply === "socket")
    return `const { url, protocols } = sandbox.terminalAddress(${argument});\nconst socket = new WebSocket(url, protocols);`;
  const call = `await ${target}.${name}(${argument})`;
  if (route.reply === "events") return `for await (const event of ${call}) console.log(event);`;
  if (route.reply === "bytes") return `const response = ${call};`;
  return route.output.def.type === "void" ? `${call};` : `const result = ${call};`;
}

import { type JSX, render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Picker } from "../ui/fields.tsx";
import { Empty, Failure } from "../ui/states.tsx";
import { TopBar } from "../ui/top-bar.tsx";
import { Code } from "./code.tsx";
import { type ApiDocument, endpointsOf } from "./document.ts";
import { EndpointView } from "./endpoint.tsx";
import { SchemaView } from "./schema.tsx";
import { searchOver } from "./search.ts";

/** What the calls in each language take as given. */
const SET_UP: Record<string, (url: string) => string> = {
  curl: (url) => `PADDOCK_URL=${url}
PADDOCK_TOKEN='<token>'
SANDBOX='<id or name>'`,
  TypeScript: (url) => `import { createClient } from "paddock-sandbox";

const paddock = createClient({ url: "${url}", token: "<token>" });
const sandbox = paddock.sandbox("<id or name>");`,
};

function Reference({ api }: { api: ApiDocument }): JSX.Element {
  const [query, setQuery] = useState("");
  const [language, setLanguage] = useState("curl");
  const all = useMemo(() => endpointsOf(api), [api]);
  const search = useMemo(() => searchOver(all), [all]);
  const sections = (
    query.trim()
      ? [{ name: "Best matches", endpoints: search(query) }]
      : api.tags.map(({ name }) => ({ name, endpoints: all.filter(({ tags }) => tags.includes(name)) }))
  ).filter(({ endpoints }) => endpoints.length > 0);
  // The browser looked for the anchor before there was one.
  useEffect(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), []);
  return (
    <div class="reference">
      <nav aria-label="Operations">
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          onInput={(event) => {
            setQuery(event.currentTarget.value);
            scrollTo(0, 0);
          }}
        />
        <Picker
          label="Language"
          choices={Object.keys(SET_UP).map((each) => [each, each])}
          value={language}
          choose={setLanguage}
        />
        {sections.map(({ name, endpoints }) => (
          <div key={name}>
            <h4>{name}</h4>
            {endpoints.map(({ operationId }) => (
              <a key={operationId} href={`#${operationId}`}>
                {operationId}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <main>
        <h1>API reference</h1>
        <p>
          The base URL is <code>{api.servers[0].url}</code>. Send <code>Authorization: Bearer &lt;token&gt;</code> with
          every call. A failure is an <a href="#type-Error">Error</a>. Each operation's name is also its method in the
          typed client and over RPC. The calls below begin from these lines, and their other variables name what they
          act on.
        </p>
        <Code source={SET_UP[language]?.(api.servers[0].url) ?? ""} />
        {sections.length === 0 && <Empty icon="file" title="No operation matches" />}
        {sections.map(({ name, endpoints }) => (
          <section key={name}>
            <h2>{name}</h2>
            {endpoints.map((endpoint) => (
              <EndpointView key={endpoint.operationId} {...{ api, endpoint, language }} />
            ))}
          </section>
        ))}
        <h2>Types</h2>
        {Object.entries(api.components.schemas).map(([name, schema]) => (
          <article key={name} id={`type-${name}`} class="card endpoint">
            <header>
              <h3 class="mono">{name}</h3>
            </header>
            <div>
              <SchemaView schema={schema} />
            </div>
          </article>
        ))}
      </main>
    </div>
  );
}

async function load(): Promise<JSX.Element> {
  const response = await fetch("/openapi.json");
  if (!response.ok) throw new Error(`/openapi.json answered ${response.status}.`);
  return <Reference api={await response.json()} />;
}

const content = await load().catch((error: unknown) => <Failure error={error} retry={() => location.reload()} />);
render(
  <>
    <TopBar>
      <a href="/openapi.json">openapi.json</a>
      <a href="/">Console</a>
    </TopBar>
    {content}
  </>,
  document.body,
);

import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Empty, Failure } from "../ui/states.tsx";
import { TopBar } from "../ui/top-bar.tsx";
import { type ApiDocument, endpointsOf } from "./document.ts";
import { EndpointView } from "./endpoint.tsx";
import { SchemaView } from "./schema.tsx";

function Reference({ api }: { api: ApiDocument }): JSX.Element {
  const [filter, setFilter] = useState("");
  const matching = endpointsOf(api).filter(({ method, path, operationId, summary }) =>
    `${method} ${path} ${operationId} ${summary}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const sections = api.tags
    .map(({ name }) => ({ name, endpoints: matching.filter(({ tags }) => tags.includes(name)) }))
    .filter(({ endpoints }) => endpoints.length > 0);
  // The browser looked for the anchor before there was one.
  useEffect(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), []);
  return (
    <div class="reference">
      <nav aria-label="Operations">
        <input
          type="search"
          aria-label="Filter"
          placeholder="Filter"
          onInput={(event) => setFilter(event.currentTarget.value)}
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
          Send <code>Authorization: Bearer &lt;token&gt;</code> with every call. A failure is an{" "}
          <a href="#type-Error">Error</a>. Each operation's name is also its method in the typed client and over RPC.
        </p>
        {sections.length === 0 && <Empty icon="file" title="No operation matches" />}
        {sections.map(({ name, endpoints }) => (
          <section key={name}>
            <h2>{name}</h2>
            {endpoints.map((endpoint) => (
              <EndpointView key={endpoint.operationId} {...endpoint} />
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

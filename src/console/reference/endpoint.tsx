import { Fragment, type JSX } from "preact";
import { Markdown } from "../ui/markdown.tsx";
import type { Content, Endpoint } from "./document.ts";
import { Property, SchemaView } from "./schema.tsx";

export function EndpointView(endpoint: Endpoint): JSX.Element {
  const { operationId, method, path, summary, description, parameters = [], requestBody, responses } = endpoint;
  const { "4XX": _refusal, default: _failure, ...successes } = responses;
  return (
    <article id={operationId} class="card endpoint">
      <header>
        <code class={`method ${method.toLowerCase()}`}>{method}</code>
        <h3 class="mono grow">{path}</h3>
        <a class="mono" href={`#${operationId}`}>
          {operationId}
        </a>
      </header>
      <Markdown text={`${summary}. ${description}`} />
      <div class="halves">
        <div>
          <h4>Request</h4>
          <ul class="properties">
            {parameters.map(({ name, in: place, required, schema }) => (
              <Property key={name} name={name} schema={schema} notes={[place, required && "required"]} />
            ))}
          </ul>
          <Body content={requestBody?.content} />
        </div>
        <div>
          {Object.entries(successes).map(([status, { description, content }]) => (
            <Fragment key={status}>
              <h4>
                {status} · {description}
              </h4>
              <Body content={content} />
            </Fragment>
          ))}
        </div>
      </div>
    </article>
  );
}

function Body({ content = {} }: { content: Content | undefined }): JSX.Element[] {
  return Object.entries(content).map(([type, { schema, example }]) => (
    <Fragment key={type}>
      <SchemaView schema={schema} />
      {example !== undefined && <Markdown text={`\`\`\`json\n${JSON.stringify(example, null, 2)}\n\`\`\``} />}
    </Fragment>
  ));
}

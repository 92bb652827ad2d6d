import { sample } from "openapi-sampler";
import { Fragment, type JSX } from "preact";
import { Disclosure } from "../ui/disclosure.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Code } from "./code.tsx";
import type { ApiDocument, Content, Endpoint } from "./document.ts";
import { Property, SchemaView } from "./schema.tsx";

interface Props {
  readonly api: ApiDocument;
  readonly endpoint: Endpoint;
  /** The label of the code sample to show. */
  readonly language: string;
}

export function EndpointView({ api, endpoint, language }: Props): JSX.Element {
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
      {endpoint["x-codeSamples"].map(({ label, source }) => label === language && <Code key={label} source={source} />)}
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
              <Example api={api} content={content} />
            </Fragment>
          ))}
        </div>
      </div>
    </article>
  );
}

function Body({ content = {} }: { content: Content | undefined }): JSX.Element[] {
  return Object.entries(content).map(([type, { schema }]) => (
    <Fragment key={type}>
      <p class="type">{type}</p>
      <SchemaView schema={schema} />
    </Fragment>
  ));
}

/** A reply that has no example of its own gets one made from its schema. */
function Example({ api, content }: { api: ApiDocument; content: Content | undefined }): JSX.Element | undefined {
  const reply = content?.["application/json"] ?? content?.["text/event-stream"];
  return (
    reply && (
      <Disclosure class="example" summary="Example">
        {() => (
          <Code
            source={JSON.stringify(reply.example ?? sample(reply.schema as object, { quiet: true }, api), null, 2)}
          />
        )}
      </Disclosure>
    )
  );
}

import type { JSX } from "preact";
import { useSandbox } from "../sandbox/context.ts";
import { ignoreMissing } from "../state/connection.ts";
import { useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Rows } from "../ui/rows.tsx";
import { Badge, Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

const NONE = (
  <Empty icon="globe" title="No previews">
    A preview gives a port in the sandbox an address of its own, to open in a browser.
  </Empty>
);

export function Previews(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const previews = useList([record.id, "previews"], sandbox.listPreviews);
  const create: Submit = ({ port, open }, idempotencyKey) =>
    sandbox.createPreview({ port: Number(port), public: open !== undefined, idempotencyKey });
  return (
    <>
      <Form verb="Create preview" class="toolbar" draft={`${record.id}.preview`} onSubmit={create}>
        <input name="port" type="number" aria-label="Port" placeholder="Port" min={1} max={65_535} required />
        <Checkbox label="Public" name="open" />
      </Form>
      <Rows query={previews} label="Previews" empty={NONE}>
        {({ id, url, port, expiresAt, ...preview }) => (
          <li key={id}>
            <div class="grow">
              <a href={url} target="_blank" rel="noreferrer">
                Port {port}
              </a>
              <small class="clip">
                {new URL(url).host} · expires <Time at={expiresAt} />
              </small>
            </div>
            <Badge tone={preview.public ? "warn" : "idle"}>{preview.public ? "public" : "private"}</Badge>
            <ActionButton
              verb="Revoke"
              run={() => sandbox.revokePreview({ id }).catch(ignoreMissing)}
              confirm={{
                question: `Revoke the preview of port ${port}?`,
                consequence: "Its link stops working, for everyone who has it.",
              }}
            />
          </li>
        )}
      </Rows>
    </>
  );
}

import type { JSX } from "preact";
import { useSandbox } from "../sandbox/context.ts";
import { ignoreMissing } from "../state/connection.ts";
import { useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Checkbox, Input } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Row, Rows } from "../ui/rows.tsx";
import { Empty } from "../ui/states.tsx";
import { when } from "../ui/time.tsx";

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
        <Input label="Port" name="port" type="number" placeholder="Port" min={1} max={65_535} required />
        <Checkbox label="Public" name="open" />
      </Form>
      <Rows query={previews} label="Previews" empty={NONE}>
        {({ id, url, port, expiresAt, ...preview }) => (
          <Row key={id} title={`Port ${port}`} href={url} facts={[new URL(url).host, when("expires", expiresAt)]}>
            <Badge>{preview.public ? "public" : "private"}</Badge>
            <ActionButton
              verb="Revoke"
              run={() => sandbox.revokePreview({ id }).catch(ignoreMissing)}
              question={`Revoke the preview of port ${port}?`}
            >
              Its link stops working, for everyone who has it.
            </ActionButton>
          </Row>
        )}
      </Rows>
    </>
  );
}

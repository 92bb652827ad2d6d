import type { JSX } from "preact";
import { useSandbox } from "../sandbox/context.ts";
import { ignoreMissing } from "../state/connection.ts";
import { useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import type { Submit } from "../ui/form.tsx";
import { Badge, Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { QuickForm } from "./quick-form.tsx";

export function Previews(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  const previews = useList([record.id, "previews"], sandbox.listPreviews);
  const create: Submit = ({ port, open }, idempotencyKey) =>
    sandbox.createPreview({ port: Number(port), public: open !== undefined, idempotencyKey });
  return (
    <>
      {canWrite && (
        <QuickForm verb="Create preview" run={create}>
          <input name="port" type="number" aria-label="Port" placeholder="Port" min={1} max={65_535} required />
          <label class="check grow">
            <input type="checkbox" name="open" /> Public
          </label>
        </QuickForm>
      )}
      <Loaded query={previews}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon="globe" title="No previews">
              A preview gives a port in the sandbox an address of its own, to open in a browser.
            </Empty>
          ) : (
            <ul class="rows">
              {items.map(({ id, url, port, expiresAt, ...preview }) => (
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
                  {canWrite && (
                    <ActionButton
                      run={() => sandbox.revokePreview({ id }).catch(ignoreMissing)}
                      confirm={{
                        question: `Revoke the preview of port ${port}?`,
                        consequence: "Its link stops working, for everyone who has it.",
                      }}
                    >
                      Revoke
                    </ActionButton>
                  )}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

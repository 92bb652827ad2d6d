import type { JSX } from "preact";
import type { ProviderStatus, StoredProvider } from "../../protocol/api/providers.ts";
import { providerForKey } from "../../protocol/key-trouble.ts";
import { signedIn } from "../state/account.ts";
import { Input } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";

interface Props {
  readonly provider: ProviderStatus;
  onStored(stored: StoredProvider): void;
}

export function KeyForm({ provider: { name, title }, onStored }: Props): JSX.Element {
  const store: Submit = async ({ key = "" }) =>
    onStored(await signedIn().paddock.putProviderKey({ name: providerForKey(key, name), key }));
  return (
    <Form verb="Save key" needs="admin" kind="primary" onSubmit={store}>
      <Input
        label={`Key for ${title}`}
        name="key"
        type="password"
        autocomplete="off"
        placeholder="Paste a key"
        class="grow"
        required
      />
    </Form>
  );
}

export function KeysLink({ keysUrl }: ProviderStatus): JSX.Element | null {
  return keysUrl ? (
    <a href={keysUrl} target="_blank" rel="noreferrer">
      Get a key
    </a>
  ) : null;
}

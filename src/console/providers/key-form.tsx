import type { JSX } from "preact";
import type { ProviderStatus, StoredProvider } from "../../protocol/api/providers.ts";
import { providerForKey } from "../../protocol/key-trouble.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, type Read, useRead } from "../state/query.ts";
import { Input } from "../ui/fields.tsx";
import { Form, type Submit, type Values } from "../ui/form.tsx";

interface Props {
  readonly provider: ProviderStatus;
  /** The user has just been told that its key is missing or wrong, so replacing that needs no question. */
  readonly isRejected?: boolean;
  onStored(stored: StoredProvider): void;
}

export function useProviders(): Read<{ items: ProviderStatus[] }> {
  return useRead(["providers"], () => signedIn().paddock.listProviders(), POLLED);
}

export function KeyForm({ provider: { name, title }, isRejected, onStored }: Props): JSX.Element {
  const all = useProviders().data?.items;
  const store: Submit = async ({ key = "" }) =>
    onStored(await signedIn().paddock.putProviderKey({ name: providerForKey(key, name), key }));
  function question({ key = "" }: Values): [string, string] | undefined {
    const target = all?.find((each) => each.name === providerForKey(key, name));
    if (!target?.isReady || (isRejected && target.name === name)) return undefined;
    const what = target.login ? "sign-in" : target.subscriber ? "subscription" : "key";
    return [`Replace the ${what} for ${target.title}?`, "Every sandbox and task uses the new key from now on."];
  }
  return (
    <Form verb="Save key" needs="admin" kind="primary" onSubmit={store} question={question}>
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

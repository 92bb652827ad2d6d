import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { ProviderStatus } from "../../protocol/api/providers.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isAboutCredential, providerToBlame } from "../../protocol/key-trouble.ts";
import { may, signedIn } from "../state/account.ts";
import { Dialog } from "../ui/dialog.tsx";
import { KeyForm, KeysLink } from "./key-form.tsx";

interface Question {
  readonly provider: ProviderStatus;
  answer(isStored: boolean): void;
}

const question = signal<Question | undefined>(undefined);

/** Does `work`. Each time it fails for a provider's key that is missing or wrong, asks for one and does it again. */
export async function askingForKeys<Result>(work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isAboutCredential(error) || !may("manager")) throw error;
      const provider = providerToBlame(error, (await signedIn().paddock.listProviders()).items);
      if (!provider) throw error;
      if (!may("admin")) {
        throw new PaddockError(
          error.code,
          `${troubleWith(provider)} Ask an admin of your team to set one under Settings, Providers.`,
        );
      }
      const isStored = await new Promise<boolean>((answer) => {
        question.value = { provider, answer };
      });
      question.value = undefined;
      if (!isStored) throw new PaddockError(error.code, troubleWith(provider));
    }
  }
}

export function KeyDialog(): JSX.Element | null {
  if (!question.value) return null;
  const { provider, answer } = question.value;
  return (
    <Dialog title={troubleWith(provider)} onClose={() => answer(false)}>
      <p>
        Paste one, and the work goes on. It is stored encrypted, and no sandbox ever sees it.{" "}
        {provider.keysUrl && !provider.isReady && "Another provider's key is recognised too. "}
        <KeysLink {...provider} />
      </p>
      <KeyForm provider={provider} isRejected onStored={() => answer(true)} />
    </Dialog>
  );
}

function troubleWith({ title, isReady }: ProviderStatus): string {
  return isReady ? `${title} rejects its API key.` : `The agent needs an API key for ${title}.`;
}

import { type PaddockClient, PaddockError, type ProviderStatus } from "../../client/index.ts";
import { isAboutCredential, providerForKey, providerToBlame } from "../../protocol/key-trouble.ts";
import { readSecret } from "../input/ask.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";

/** Does `work`. Each time it fails for a provider's key that is missing or wrong, asks for one and does it again. */
export async function askingForKeys<Result>(paddock: PaddockClient, work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isAboutCredential(error)) throw error;
      // A token for one sandbox may not list the providers.
      if ((await paddock.whoAmI()).sandbox !== undefined) throw error;
      const { items: providers } = await paddock.listProviders();
      const provider = providerToBlame(error, providers);
      if (!provider) throw error;
      await askForKey(paddock, error, provider, providers);
    }
  }
}

async function askForKey(
  paddock: PaddockClient,
  error: PaddockError,
  provider: ProviderStatus,
  providers: readonly ProviderStatus[],
): Promise<void> {
  const givingUp = (who: string): PaddockError =>
    new PaddockError(error.code, `${error.message}\n${who}: paddock providers key ${provider.name}`);
  const { role } = await paddock.whoAmI();
  if (role !== "admin") throw givingUp("Only an admin of your team may set a key. Ask one to run");
  if (!process.stdin.isTTY || process.stdin.readableEnded)
    throw givingUp("There is no terminal to ask for a key at. To set one, run");

  const { title, keysUrl } = provider;
  screen.say(oneLine(error.code === "credential_refused" ? error.message : `The agent needs an API key for ${title}.`));
  if (keysUrl) screen.say(`Get one at ${oneLine(keysUrl)}. It is stored encrypted, and no sandbox ever sees it.`);
  const others = providers.filter((each) => each.keysUrl && each !== provider).map((each) => each.title);
  if (!provider.isReady && others.length > 0)
    screen.say(oneLine(`A key for one of these is recognised too: ${others.join(", ")}.`));
  for (;;) {
    const key = await readSecret("Paste the key (not shown):");
    if (key === "") throw givingUp("To set a key later, run");
    try {
      await storeKey(paddock, providerForKey(key, provider.name), key);
      return;
    } catch (refusal) {
      const mayBeMistyped =
        refusal instanceof PaddockError && ["credential_refused", "invalid_argument"].includes(refusal.code);
      if (!mayBeMistyped) throw refusal;
      screen.warn(oneLine(refusal.message));
    }
  }
}

export async function storeKey(paddock: PaddockClient, name: string, key: string): Promise<ProviderStatus> {
  const stored = await paddock.putProviderKey({ name, key });
  const title = oneLine(stored.title);
  screen.say(
    stored.keyAccepted ? `${title} accepts the key.` : `Stored the key. ${title} did not say whether it is right.`,
  );
  return stored;
}

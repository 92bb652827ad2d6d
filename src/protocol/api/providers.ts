import * as z from "zod";
import { page } from "../fields.ts";
import { pastedKey } from "../pasted-key.ts";
import { wireFormat } from "../providers.ts";
import type { Routes } from "../route.ts";
import { credentialValue, declaredProvider, egressRule, ruleName, upstream } from "./egress.ts";

const providerStatus = z
  .object({
    name: z.string().describe("Of its egress rule. A model written as `<name>/<model>` is called there."),
    title: z.string(),
    formats: z.array(wireFormat).readonly(),
    url: z.string().describe("Where its calls go."),
    model: z.string().describe("Used when none is named, unless the agent picks its own."),
    isReady: z.boolean().describe("It has a key, or needs none."),
    ...egressRule.pick({ login: true, subscriber: true }).shape,
    keysUrl: z.string().optional().describe("Where a person gets a key."),
  })
  .meta({ id: "Provider" });
export type ProviderStatus = z.infer<typeof providerStatus>;

const stored = providerStatus.extend({
  keyAccepted: z.boolean().describe("The provider has answered, and took the key if there is one."),
});
export type StoredProvider = z.infer<typeof stored>;

const key = z
  .string()
  .overwrite(pastedKey)
  .min(1, "is empty")
  .pipe(credentialValue)
  .describe("Spaces, line breaks and quotes around it are dropped. One that the provider rejects is not stored.");

const endpoint = z.strictObject({
  name: ruleName,
  url: upstream.describe("Its base URL, such as `http://localhost:11434/v1`."),
  format: wireFormat.default("openai-chat"),
  model: declaredProvider.shape.model,
  key: key.optional(),
});
export type EndpointInput = z.output<typeof endpoint>;

export const providerRoutes = {
  listProviders: {
    method: "GET",
    path: "/v1/providers",
    summary: "List the model providers, and whether each has a key",
    input: z.strictObject({}),
    output: page(providerStatus),
  },
  putProvider: {
    method: "PUT",
    path: "/v1/providers/{name}",
    summary: "Add a gateway or a model server as a provider. This stores an egress rule of that name",
    input: endpoint,
    output: stored,
  },
  putProviderKey: {
    method: "PUT",
    path: "/v1/providers/{name}/key",
    summary: "Check a key with its provider, and store it in the provider's egress rule",
    input: z.strictObject({ name: ruleName, key }),
    output: stored,
  },
} as const satisfies Routes;

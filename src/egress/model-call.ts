import { allOf, despiteResets, unlessMissing } from "../objects/calls.ts";
import type { Permit } from "../policy/decide.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { RemoteSandbox } from "../sandbox/sandbox.ts";
import { PriceList } from "../usage/price-list.ts";
import type { RemoteUsage } from "../usage/usage.ts";
import { AskedModel } from "./asked-model.ts";
import { sendGuarded } from "./provider-guard.ts";
import { discard } from "./refusals.ts";
import { MeteredCall } from "./token-meter.ts";
import { markWrongKey } from "./wrong-key.ts";

/** Each keeps its own record of a call, so the owner's is whole even if the sandbox is deleted midway. */
export interface Accounts {
  readonly sandbox: RemoteSandbox["spending"];
  readonly owner: RemoteUsage["account"];
}

interface Options {
  readonly id: string;
  readonly request: Request;
  readonly requestBytes: number | Promise<number>;
  readonly permit: Permit;
  readonly accounts: Accounts;
  send(request: Request): Promise<Response>;
}

/** Sends a request to a model provider, through the guard and under the meter. */
export async function callModel({ id, request, requestBytes, permit, accounts, send }: Options): Promise<MeteredCall> {
  const asked = new AskedModel(new URL(request.url).pathname);
  const tellBoth = (tell: (account: Accounts[keyof Accounts]) => Promise<void>): Promise<void> =>
    allOf([accounts.sandbox, accounts.owner].map((account) => unlessMissing(despiteResets(() => tell(account)))));
  return new MeteredCall({
    asked,
    requestBytes,
    prices: await PriceList.load(permit.prices ?? [], permit.metered?.provider),
    expectsUsage: permit.metered?.format !== undefined,
    compressed: request.headers.has("content-encoding"),
    async open(progress) {
      const answer = await despiteResets(() => accounts.sandbox.openCall(id, progress));
      if (typeof answer === "string") return answer === "open";
      await discard(request.body);
      throw new PaddockError(answer.code, answer.reason);
    },
    send: () => sendGuarded(request, permit, send, asked).then(markWrongKey),
    note: (progress) => tellBoth((account) => account.noteCall(id, progress)),
    settle: (charges) => tellBoth((account) => account.settleCall(id, charges)),
  });
}

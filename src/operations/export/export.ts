import { logError } from "../../objects/log.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isOwner } from "../../registry/owners.ts";
import { registryOf } from "../../registry/registry.ts";
import { actingOwner } from "../authority.ts";
import type { Context } from "../operation.ts";
import { ExportContents, type UseCases } from "./contents.ts";
import { tar } from "./tar.ts";

export async function exportOwner(
  caller: Context,
  useCases: UseCases,
  asked: { owner: string; files: boolean },
): Promise<Response> {
  const { env } = caller;
  const owner = actingOwner(caller.principal, asked.owner);
  if (owner !== caller.principal.owner && !(await isOwner(env, owner))) {
    throw new PaddockError("not_found", `There is no owner ${JSON.stringify(owner)}.`);
  }
  // A viewer sees all that the owner has, wakes nothing, and is shown no value that may be a secret.
  const principal = { owner, admin: false, role: "viewer" } as const;
  const context = { ...caller, principal, registry: registryOf(env, owner) };
  const chunks = tar(new ExportContents(context, useCases, asked.files).entries());

  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const next = await chunks.next().catch((error: unknown) => {
        logError("exporting an owner failed", error, { owner });
        throw error;
      });
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: async () => void (await chunks.return(undefined)),
  });
  const disposition = 'attachment; filename="paddock-export.tar"';
  return new Response(body, { headers: { "content-type": "application/x-tar", "content-disposition": disposition } });
}

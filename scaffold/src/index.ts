import { type CodeRule, Egress as PaddockEgress } from "paddock-sandbox/worker";

// The API, the console and the Durable Objects that wrangler.jsonc names.
export * from "paddock-sandbox/worker";
export { default } from "paddock-sandbox/worker";

/** Every request that leaves a sandbox passes through this class. */
export class Egress extends PaddockEgress {
  // A sandbox gets one of these by naming it in `egress.rules`. For example:
  // { name: "whoami", hosts: ["whoami.internal"], handle: ({ sandbox }) => new Response(sandbox.owner) }
  override readonly rules: CodeRule[] = [];
}

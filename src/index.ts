export { DirectoryBackupGateway } from "@cloudflare/sandbox";
export { Paddock } from "./edge/rpc.ts";
export { worker as default } from "./edge/worker.ts";
export type { CodeRule, EgressCall } from "./egress/code-rules.ts";
export { Egress } from "./egress/entrypoint.ts";
export type { Env } from "./env.ts";
export { Registry } from "./registry/registry.ts";
export { Sandbox } from "./sandbox/sandbox.ts";
export { Webhooks } from "./webhooks/webhooks.ts";

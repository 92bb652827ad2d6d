/** The Worker's bindings, variables and secrets. */
export interface Env {
  readonly SANDBOXES: DurableObjectNamespace;
  readonly TASKS: DurableObjectNamespace;
  readonly REGISTRIES: DurableObjectNamespace;
  readonly WEBHOOKS: DurableObjectNamespace;
  readonly AUTOMATIONS: DurableObjectNamespace;
  readonly TRAILS: DurableObjectNamespace;
  readonly USAGE: DurableObjectNamespace;
  readonly DELETIONS: DurableObjectNamespace;
  readonly BACKUPS: R2Bucket;
  /** The console's files. Without them the Worker serves the API alone. */
  readonly ASSETS?: Fetcher;
  /** Without it nobody gets in over HTTP. */
  readonly PADDOCK_ADMIN_TOKEN?: string;
  /** Encrypts stored credentials and signs links. */
  readonly PADDOCK_SECRET_KEY?: string;
  /** Set during a rotation: the key that is to take the place of that one. */
  readonly PADDOCK_NEXT_SECRET_KEY?: string;
  readonly PADDOCK_PREVIEW_DOMAIN?: string;
  /** Names each image by its contents, where the platform's references do not. */
  readonly PADDOCK_IMAGE_IDS?: Readonly<Record<string, string>>;
  /** The keys of built-in rules, and whatever a deployment's own rules read. */
  readonly [secret: string]: unknown;
}

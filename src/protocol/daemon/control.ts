import * as z from "zod";

/** Raise it with any change that an object and a daemon of different releases could not agree on. */
export const DAEMON_PROTOCOL = 2;

/** Far from the ports that people's dev servers want, and below those that the kernel hands out. */
export const DAEMON_PORT = 29_170;
export const DAEMON_TOKEN_ENV = "PADDOCK_DAEMON_TOKEN";
export const DAEMON_TOKEN_HEADER = "x-paddock-daemon-token";
export const BOOT_ID_ENV = "PADDOCK_BOOT_ID";
/** A line that `image/entrypoint.sh` runs as root while the daemon starts. That is sooner than the platform's `exec` could. */
export const FIRST_PROGRAM_ENV = "PADDOCK_FIRST_PROGRAM";

/** Node's flag for starting Paddock's own programs in a container. `image/preload.cjs` says why. */
export const FROM_NODE_SNAPSHOT = "--snapshot-blob=/opt/paddock/node.blob";

/** Marks a request that must not keep the sandbox awake. */
export const PASSIVE_HEADER = "x-paddock-passive";

export const USERS = {
  agent: { uid: 10_001, home: "/home/agent" },
  /** Runs plan turns. It can read the workspace, and the kernel lets it write nothing there. */
  planner: { uid: 10_002, home: "/home/planner" },
} as const;
export type User = keyof typeof USERS;

/** `GET /status`. Every protocol version keeps this shape, as it is how versions are told apart. */
export const daemonStatus = z.object({
  protocol: z.int(),
  /** Why the daemon will not serve. */
  refusal: z.string().max(2000).optional(),
  /** Time since the last work ended; 0 while there is some. */
  idleMs: z.number().min(0),
  /** The platform has asked the container to stop. */
  stopping: z.boolean(),
  /** Where the platform has placed the container, if it says. */
  country: z
    .string()
    .regex(/^[A-Z]{2}$/)
    .optional(),
});
export type DaemonStatus = z.infer<typeof daemonStatus>;

/** The first one tells the daemon that egress is ready; until then it starts nothing. */
export interface DaemonConfig {
  readonly cwd: string;
  readonly env: Record<string, string>;
}

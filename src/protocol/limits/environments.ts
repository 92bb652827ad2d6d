import { HOUR_MS, KIB, MINUTE_MS, SECOND_MS } from "./units.ts";

export const environmentLimits = {
  /** A `paddock.json`, or an `environment` field as JSON. */
  environmentBytes: 64 * KIB,
  /** Debian packages that an environment names, and as many again that are added in a sandbox. */
  environmentPackages: 200,
  /** Tools that an environment names, and as many again that are added in a sandbox. */
  environmentTools: 50,
  /** Services of one environment. */
  environmentServices: 16,
  /** How long the Debian packages, the tools or the set-up command may each take. */
  environmentStepMs: HOUR_MS,
  /** What is kept of each step's log: its end. */
  environmentLogBytes: 32 * KIB,
  /** How long a service has to listen on its port, unless it sets `timeoutMs`. */
  defaultServiceStartMs: MINUTE_MS,
  /** The most that a service's `timeoutMs` may be. */
  serviceStartMs: 10 * MINUTE_MS,
  /** How long a service has to end after SIGTERM, before it is killed. */
  serviceStopMs: 10 * SECOND_MS,
} as const;

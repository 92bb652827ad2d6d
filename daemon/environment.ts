import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { type DaemonConfig, USERS, type User } from "../src/protocol/daemon/control.ts";
import { TOOLS_PATH } from "../src/protocol/environment/tools.ts";
import { PaddockError } from "../src/protocol/errors.ts";
import { mirrorVariables } from "./npm-mirror.ts";

/** The platform writes it once HTTPS is intercepted. No other CA is needed, as nothing else gets out. */
const EGRESS_CA = "/etc/cloudflare/certs/cloudflare-containers-ca.crt";
const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "GIT_SSL_CAINFO",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
];
const CA_WAIT_MS = 30_000;

/** What all that runs in the sandbox starts from. None of it comes from the daemon's own environment. */
export class Environment {
  #config: DaemonConfig | undefined;

  async configure(config: DaemonConfig): Promise<void> {
    for (const deadline = Date.now() + CA_WAIT_MS; !existsSync(EGRESS_CA); await delay(10)) {
      if (Date.now() > deadline) throw new PaddockError("unavailable", `The egress CA did not appear at ${EGRESS_CA}.`);
    }
    this.#config = { ...config, env: { ...mirrorVariables(config.env), ...config.env } };
  }

  /** The sandbox's working directory. */
  get cwd(): string {
    return this.#ready().cwd;
  }

  variables(user: User): Record<string, string> {
    const { home } = USERS[user];
    return {
      HOME: home,
      USER: user,
      LOGNAME: user,
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      PATH: `${home}/.local/bin:${TOOLS_PATH}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
      // So that `npm install --global` works without root.
      NPM_CONFIG_PREFIX: `${home}/.local`,
      ...Object.fromEntries(CA_VARIABLES.map((name) => [name, EGRESS_CA])),
      ...this.#ready().env,
    };
  }

  #ready(): DaemonConfig {
    if (!this.#config)
      throw new PaddockError("unavailable", "This container's egress is not ready, so nothing may start in it.");
    return this.#config;
  }
}

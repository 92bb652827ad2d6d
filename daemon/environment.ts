import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { type DaemonConfig, USERS, type User } from "../src/protocol/daemon/control.ts";
import { PaddockError } from "../src/protocol/errors.ts";
import { mirrorVariables } from "./npm-mirror.ts";
import { EGRESS_CA, trustVariables, writeJavaTrustStore } from "./toolchains/trust.ts";
import { toolVariables } from "./toolchains/variables.ts";

const CA_WAIT_MS = 30_000;

/** What all that runs in the sandbox starts from. None of it comes from the daemon's own environment. */
export class Environment {
  #config: DaemonConfig | undefined;

  async configure(config: DaemonConfig): Promise<void> {
    for (const deadline = Date.now() + CA_WAIT_MS; !existsSync(EGRESS_CA); await delay(10)) {
      if (Date.now() > deadline) throw new PaddockError("unavailable", `The egress CA did not appear at ${EGRESS_CA}.`);
    }
    writeJavaTrustStore();
    this.#config = { ...config, env: { ...mirrorVariables(config.env), ...config.env } };
  }

  /** The sandbox's working directory. */
  get cwd(): string {
    return this.#ready().cwd;
  }

  /** With a `cwd`, what is installed for that folder is active. */
  variables(user: User, cwd?: string): Record<string, string> {
    const { home } = USERS[user];
    const { env } = this.#ready();
    return {
      HOME: home,
      USER: user,
      LOGNAME: user,
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      ...toolVariables(home, cwd),
      ...env,
      ...trustVariables(env),
    };
  }

  #ready(): DaemonConfig {
    if (!this.#config)
      throw new PaddockError("unavailable", "This container's egress is not ready, so nothing may start in it.");
    return this.#config;
  }
}

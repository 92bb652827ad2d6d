import { join } from "node:path";
import type { User } from "../../src/protocol/daemon/control.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import { collect } from "../launch/collect.ts";
import { launch } from "../launch/launch.ts";

const BOUNDS = { name: "script in the agent's own folder", timeoutMs: 30_000, maxBytes: 64 * MIB };

const cleared = new Map<User, Promise<unknown>>();

export function homesOf(user: User): string {
  return `/var/lib/paddock-sessions/${user}`;
}

/** A CLI's own folder. It is the agent's to tamper with, so the daemon touches it only as that user. */
export class Home {
  readonly path: string;
  readonly #user: User;

  constructor(user: User, name: string) {
    this.path = join(homesOf(user), name);
    this.#user = user;
  }

  async empty(): Promise<void> {
    // A snapshot brings back the homes of an earlier boot, which nothing else would remove.
    const clearing = cleared.get(this.#user) ?? this.#sh('rm -rf "$1"/* ', [homesOf(this.#user)]);
    cleared.set(this.#user, clearing);
    await clearing.catch((error: unknown) => console.error(error));
    await this.#sh('rm -rf "$1" && mkdir "$1"', [this.path]);
  }

  async remove(): Promise<void> {
    await this.#sh('rm -rf "$1"', [this.path]);
  }

  async write(file: string, content: Buffer): Promise<void> {
    await this.#sh('mkdir -p "$(dirname "$1")" && cat > "$1"', [join(this.path, file)], content);
  }

  /** Empty if there is no such file. */
  read(file: string, offset: number, maxBytes: number): Promise<Buffer> {
    const script = '[ ! -f "$1" ] || dd if="$1" skip="$2" count="$3" iflag=skip_bytes,count_bytes bs=1M status=none';
    return this.#sh(script, [join(this.path, file), String(offset), String(maxBytes)]);
  }

  /** The start of a file elsewhere. Empty if this user cannot read it. */
  async readOutside(path: string, maxBytes: number): Promise<string> {
    return String(await this.#sh('[ ! -f "$1" ] || [ ! -r "$1" ] || head -c "$2" "$1"', [path, String(maxBytes)]));
  }

  #sh(script: string, args: string[], input?: Buffer): Promise<Buffer> {
    return this.run(["/bin/sh", "-c", script, "sh", ...args], input);
  }

  /** Runs a short program as this user, and resolves with its output. */
  async run(argv: readonly string[], input?: Buffer): Promise<Buffer> {
    const child = launch({ argv, cwd: "/", env: { PATH: "/usr/bin:/bin" }, user: this.#user });
    const { exitCode, stdout, stderr } = await collect(child, { ...BOUNDS, input });
    if (exitCode !== 0) throw new Error(`The agent's own folder could not be used. ${stderr.subarray(-1000)}`);
    return stdout;
  }
}

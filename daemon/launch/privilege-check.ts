import { text } from "node:stream/consumers";
import { USERS } from "../../src/protocol/daemon/control.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { launch } from "./launch.ts";

const { uid } = USERS.agent;
const IDS = `${uid} ${uid} ${uid} ${uid}`;
const NONE = "0000000000000000";
const EXPECTED = {
  Uid: IDS,
  Gid: IDS,
  Groups: "",
  CapInh: NONE,
  CapPrm: NONE,
  CapEff: NONE,
  CapBnd: NONE,
  CapAmb: NONE,
  NoNewPrivs: "1",
};

/** Starts a process the way that all are started, and says what privilege it kept, if any. */
export async function privilegeKept(): Promise<string | undefined> {
  const child = launch({ argv: ["/bin/cat", "/proc/self/status"], cwd: "/", env: {}, user: "agent" });
  const [status, complaint] = await Promise.all([text(child.stdout), text(child.stderr)]);
  const failure = await child.ended.then(() => undefined, messageOf);
  if (failure) return `privileges could not be dropped: ${complaint.trim() || failure}`;

  for (const [field, expected] of Object.entries(EXPECTED)) {
    const actual = new RegExp(`^${field}:(.*)$`, "m").exec(status)?.[1]?.trim().replaceAll(/\s+/g, " ");
    if (actual !== expected) return `after dropping privileges, ${field} is "${actual}" and not "${expected}"`;
  }
  return undefined;
}

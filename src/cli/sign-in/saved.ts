import { existsSync, readFileSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import { messageOf } from "../../protocol/errors.ts";
import { misuse } from "../input/misuse.ts";
import { statePath } from "../local-state.ts";

const signIn = z.object({ url: z.string(), owner: z.string(), token: z.string() });
export type SignIn = z.infer<typeof signIn>;

/** The number is the version of its format. */
const file = (): string => statePath("sign-ins-1.json");

/** One for each service and owner, the latest first. */
export function savedSignIns(): SignIn[] {
  if (!existsSync(file())) return [];
  try {
    return z.array(signIn).parse(JSON.parse(readFileSync(file(), "utf8")));
  } catch (error) {
    throw misuse(`${file()} cannot be read. Delete it, and run \`paddock auth\`. ${messageOf(error).slice(0, 200)}`);
  }
}

export function saveSignIn(latest: SignIn): Promise<void> {
  return store([latest, ...othersThan(latest)]);
}

export function forgetSignIn(ended: SignIn): Promise<void> {
  return store(othersThan(ended));
}

function othersThan({ url, owner }: SignIn): SignIn[] {
  return savedSignIns().filter((each) => each.url !== url || each.owner !== owner);
}

async function store(signIns: SignIn[]): Promise<void> {
  const draft = `${file()}.${process.pid}`;
  await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
  await writeFile(draft, JSON.stringify(signIns), { mode: 0o600 });
  await rename(draft, file());
}

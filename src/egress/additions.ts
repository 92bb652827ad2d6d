import { readText } from "../protocol/bounded-body.ts";
import { namesOf } from "../protocol/environment/additions.ts";
import { type Additions, additions } from "../protocol/environment/environment.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { validate } from "../protocol/validate.ts";

/** Where `sudo apt-get install` and `paddock-tool add` send their names. It exists only inside a sandbox. */
const ADDITIONS_URL = "http://environment.paddock.internal/additions";

export function asksForAdditions({ method, url }: Request): boolean {
  return method === "POST" && url === ADDITIONS_URL;
}

/** The reply is text for a terminal. */
export async function answerAdditions(request: Request, add: (asked: Additions) => Promise<void>): Promise<Response> {
  try {
    const asked = validate(additions, JSON.parse(await readText(request, limits.environmentBytes)));
    await add(asked);
    return new Response(`Installed ${namesOf(asked).join(", ")}.\n`);
  } catch (error) {
    return new Response(`${messageOf(error)}\n`, { status: PaddockError.from(error)?.status ?? 400 });
  }
}

import type { Permit } from "../policy/decide.ts";
import { readText } from "../protocol/bounded-body.ts";
import { PaddockError } from "../protocol/errors.ts";
import { leadingText } from "../protocol/leading-text.ts";
import { limits } from "../protocol/limits/index.ts";
import { KIB } from "../protocol/limits/units.ts";
import { outbound } from "./forward.ts";

/** A branch or a tag, in a packet line. Other refs, such as those of pull requests, may be strangers'. */
const ADVERTISED = /^(?:0000)?[\da-f]{4}([\da-f]{40}|[\da-f]{64}) (refs\/(?:heads|tags)\/[^\0]+)/;
const FIRST_LINE_BYTES = 4 * KIB;

type Deliver = (request: Request, permit: Permit) => Promise<Response>;

/** Asks the host that a push is going to about its repository, as git does, and with the same credential. */
export class RemoteRefs {
  readonly #push: Permit;
  readonly #deliver: Deliver;

  constructor(push: Permit, deliver: Deliver) {
    this.#push = push;
    this.#deliver = deliver;
  }

  /** Its branches and tags, or the reply with which the host withheld them. */
  async list(): Promise<Map<string, string> | Response> {
    const response = await this.#advertisement("git-receive-pack");
    if (!response.ok) return response;
    const text = await readText(response, limits.remoteRefsBytes).catch((error: unknown) => {
      if (!(error instanceof PaddockError)) throw error;
      throw new PaddockError("too_large", `The repository's list of refs is over ${limits.remoteRefsBytes} bytes.`);
    });
    if (!text.startsWith("# service=git-receive-pack", 4)) {
      throw new PaddockError("upstream_failed", "The git host did not list its refs in git's protocol.");
    }
    const refs = new Map<string, string>();
    for (const line of text.split("\n")) {
      const [, id, ref] = ADVERTISED.exec(line) ?? [];
      if (id && ref) refs.set(ref, id);
    }
    return refs;
  }

  /** The ref of its default branch. Only the list for fetches names that, in its first line. */
  async defaultBranch(): Promise<string | undefined> {
    const { text } = await leadingText(await this.#advertisement("git-upload-pack"), FIRST_LINE_BYTES);
    return /[\0 ]symref=HEAD:(refs\/heads\/[^ \n]+)[ \n]/.exec(text)?.[1];
  }

  #advertisement(service: string): Promise<Response> {
    const target = this.#push.target.replace(/git-receive-pack$/, `info/refs?service=${service}`);
    // Some hosts speak git's protocol only to a client that calls itself git.
    const request = new Request(target, { headers: { "user-agent": "git/paddock" } });
    const permit = { ...this.#push, target };
    return this.#deliver(outbound(request, permit, null), permit);
  }
}

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import type { SealedValue } from "../objects/resealing.ts";
import { seal, unseal } from "../objects/sealing.ts";
import { Stored } from "../objects/stored.ts";
import type { SigningKey } from "../protocol/api/signing-key.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { bareIdentity, type GitIdentity } from "../protocol/git-fields.ts";
import { ALGORITHM, publicKeyLine, sshSignature } from "./ssh-signature.ts";

const DEFAULT_COMMITTER: GitIdentity = { name: "Paddock", email: "paddock@paddock.invalid" };

interface Services {
  readonly env: Env;
  readonly owner: string;
  readonly database: Database;
}

interface StoredKey extends SigningKey {
  readonly format: 1;
  readonly sealed: string;
}

/** All that a signed commit says, apart from its committer and its time. */
export interface CommitFields {
  readonly tree: string;
  readonly parents: readonly string[];
  /** The committer, unless given. */
  readonly author?: GitIdentity | undefined;
  readonly message: string;
}

export interface SignedCommit {
  readonly id: string;
  /** The object, as `git cat-file commit` prints it. */
  readonly text: string;
}

/** An owner's key for commits. Its private half never leaves here, and signs only text that is written here. */
export class CommitSigner {
  readonly #env: Env;
  readonly #purpose: string;
  readonly #stored: Stored<{ key?: StoredKey | undefined }>;

  constructor({ env, owner, database }: Services) {
    this.#env = env;
    this.#purpose = JSON.stringify(["signing key", owner]);
    this.#stored = new Stored(database, "signing key", {});
  }

  /** A second call keeps the key, as git hosts know it, and can change the committer. */
  async create(committer: GitIdentity | undefined): Promise<SigningKey> {
    const fresh = await this.#generate();
    const { key = fresh } = this.#stored.value;
    this.#stored.update({ key: { ...key, committer: committer ?? key.committer } });
    return this.get();
  }

  get(): SigningKey {
    const { publicKey, committer, createdAt } = this.#require();
    return { publicKey, committer, createdAt };
  }

  remove(): void {
    this.#require();
    this.#stored.update({ key: undefined });
  }

  /** Undefined if the owner has no key. */
  async sign({ tree, parents, author, message }: CommitFields): Promise<SignedCommit | undefined> {
    const { key } = this.#stored.value;
    if (!key) return undefined;
    const time = `${Math.floor(Date.now() / 1000)} +0000`;
    const identity = ({ name, email }: GitIdentity): string => `${name} <${email}> ${time}`;
    const headers = [
      `tree ${tree}`,
      ...parents.map((id) => `parent ${id}`),
      `author ${identity(bareIdentity(author ?? key.committer))}`,
      `committer ${identity(key.committer)}`,
    ].join("\n");
    // As git does, so that a message with CRLF is the same as one without.
    const body = message
      .split("\n")
      .map((line) => `${line.trimEnd()}\n`)
      .join("");
    const signature = await sshSignature(await this.#open(key), key.publicKey, `${headers}\n\n${body}`);
    const [algorithm, field] = tree.length > 40 ? ["sha256", "gpgsig-sha256"] : ["sha1", "gpgsig"];
    const text = `${headers}\n${field} ${signature.replaceAll("\n", "\n ")}\n\n${body}`;
    const hash = createHash(algorithm);
    return { id: hash.update(`commit ${Buffer.byteLength(text)}\0${text}`).digest("hex"), text };
  }

  sealedValues(): SealedValue[] {
    return this.#stored.sealedValues("the signing key", this.#purpose, this.#stored.value.key?.sealed);
  }

  async #generate(): Promise<StoredKey> {
    const pair = (await crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"])) as CryptoKeyPair;
    const secret = Buffer.from((await crypto.subtle.exportKey("pkcs8", pair.privateKey)) as ArrayBuffer);
    return {
      format: 1,
      publicKey: publicKeyLine((await crypto.subtle.exportKey("raw", pair.publicKey)) as ArrayBuffer),
      sealed: await seal(this.#env, this.#purpose, secret.toString("base64")),
      committer: DEFAULT_COMMITTER,
      createdAt: isoTime(Date.now()),
    };
  }

  async #open({ sealed }: StoredKey): Promise<CryptoKey> {
    const secret = Buffer.from(await unseal(this.#env, this.#purpose, sealed), "base64");
    return crypto.subtle.importKey("pkcs8", secret, ALGORITHM, false, ["sign"]);
  }

  #require(): StoredKey {
    const { key } = this.#stored.value;
    if (key) return key;
    throw new PaddockError("not_found", "This owner has no signing key, so its commits are not signed.");
  }
}

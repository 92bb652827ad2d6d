import { Buffer } from "node:buffer";

// OpenSSH's forms of an Ed25519 key and of a signature (PROTOCOL.sshsig), which git verifies with `ssh-keygen`.

export const ALGORITHM = "Ed25519";
const KEY_TYPE = "ssh-ed25519";
const MAGIC = Buffer.from("SSHSIG");
const VERSION = 1;
/** The namespace, a reserved field and the hash. A signature for git is good for nothing else. */
const PURPOSE = ["git", "", "sha512"];

/** The line that `ssh-keygen` would write for these bytes of a public key. */
export function publicKeyLine(raw: ArrayBuffer): string {
  return `${KEY_TYPE} ${strings(KEY_TYPE, Buffer.from(raw)).toString("base64")}`;
}

export async function sshSignature(privateKey: CryptoKey, publicKey: string, text: string): Promise<string> {
  const digest = Buffer.from(await crypto.subtle.digest("SHA-512", Buffer.from(text)));
  const signed = Buffer.concat([MAGIC, strings(...PURPOSE, digest)]);
  const signature = strings(KEY_TYPE, Buffer.from(await crypto.subtle.sign(ALGORITHM, privateKey, signed)));
  const key = Buffer.from(publicKey.slice(KEY_TYPE.length + 1), "base64");
  const encoded = Buffer.concat([MAGIC, uint32(VERSION), strings(key, ...PURPOSE, signature)]).toString("base64");
  return ["-----BEGIN SSH SIGNATURE-----", ...(encoded.match(/.{1,70}/g) ?? []), "-----END SSH SIGNATURE-----"].join(
    "\n",
  );
}

/** Each with its length before it. */
function strings(...parts: (string | Buffer)[]): Buffer {
  return Buffer.concat(parts.flatMap((part) => [uint32(Buffer.byteLength(part)), Buffer.from(part)]));
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

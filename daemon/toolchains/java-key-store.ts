import { createHash } from "node:crypto";

const [MAGIC, VERSION, TRUSTED_CERTIFICATE] = [0xfeedfeed, 2, 2];
/** It guards nothing, but a store must have one, and this is the one that tools try. */
const PASSWORD = "changeit";
/** The format mixes this into its checksum. */
const SALT = "Mighty Aphrodite";

/** A JKS file that trusts the certificates in a PEM text. `keytool` would need a JDK, and add half a second to a wake. */
export function javaKeyStore(pem: string): Buffer {
  const certificates = Array.from(pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)/g), ([, base64 = ""]) =>
    Buffer.from(base64, "base64"),
  );
  const entries = certificates.flatMap((der, index) => {
    const addedAt = Buffer.alloc(8);
    return [integer(TRUSTED_CERTIFICATE), text(`ca-${index}`), addedAt, text("X.509"), integer(der.length), der];
  });
  const body = Buffer.concat([integer(MAGIC), integer(VERSION), integer(certificates.length), ...entries]);
  const checksum = createHash("sha1").update(Buffer.from(PASSWORD, "utf16le").swap16()).update(SALT).update(body);
  return Buffer.concat([body, checksum.digest()]);
}

function integer(value: number, size = 4): Buffer {
  const bytes = Buffer.alloc(size);
  bytes.writeUIntBE(value, 0, size);
  return bytes;
}

function text(ascii: string): Buffer {
  return Buffer.concat([integer(ascii.length, 2), Buffer.from(ascii)]);
}

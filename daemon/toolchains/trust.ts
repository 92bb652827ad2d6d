import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { javaKeyStore } from "./java-key-store.ts";

/** The platform writes it once HTTPS is intercepted. No other CA is needed, as nothing else gets out. */
export const EGRESS_CA = "/etc/cloudflare/certs/cloudflare-containers-ca.crt";
const JAVA_TRUST_STORE = "/run/paddock-trust/java.jks";

const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  // OpenSSL's, and so Python's and Ruby's. Go and uv read it too.
  "SSL_CERT_FILE",
  "GIT_SSL_CAINFO",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
  "DENO_CERT",
  "HEX_CACERTS_PATH",
];

/** Each container has a CA of its own, so no JDK's own store can hold it. */
export function writeJavaTrustStore(): void {
  const draft = `${JAVA_TRUST_STORE}.new`;
  mkdirSync(dirname(draft), { recursive: true });
  writeFileSync(draft, javaKeyStore(readFileSync(EGRESS_CA, "utf8")));
  renameSync(draft, JAVA_TRUST_STORE);
}

/** What makes each client trust the CA. The sandbox's own `env` wins, but its options for Java are added to ours. */
export function trustVariables(env: Readonly<Record<string, string>>): Record<string, string> {
  return {
    ...Object.fromEntries(CA_VARIABLES.map((name) => [name, env[name] ?? EGRESS_CA])),
    SYSTEM_WGETRC: env.SYSTEM_WGETRC ?? "/opt/paddock/wgetrc",
    JAVA_TOOL_OPTIONS: `-Djavax.net.ssl.trustStore=${JAVA_TRUST_STORE} ${env.JAVA_TOOL_OPTIONS ?? ""}`.trim(),
  };
}

import { lstatSync, readFileSync } from "node:fs";

/** Larger files are judged by their names alone. */
const SNIFFED_BYTES = 64 * 1024;

/** Files that exist to hold keys, by their paths in lower case. */
const KEY_FILES = [
  /(^|\/)(\.env|\.envrc|\.dev\.vars|\.flaskenv|\.secrets?)([._-][^/]*)?$/,
  /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|ovpn|kubeconfig|tfvars|tfvars\.json|tfstate|tfstate\.backup)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)[^/.]*$/,
  /(^|\/)([._]netrc|\.git-credentials|\.pgpass|\.my\.cnf|\.htpasswd|\.pypirc|\.s3cfg|\.boto|\.vault-token)$/,
  /(^|\/)(\.dockercfg|\.terraformrc|\.sentryclirc|\.vault[_-]pass[^/]*|kubeconfig)$/,
  /(^|\/)\.?(credentials|secrets?|client_secret[^/]*|service[_-]?account[^/]*)\.(json|toml|ini)$/,
  /(^|\/)(credentials|secrets?\.ya?ml)$/,
  /(^|\/)\.(ssh|aws|gnupg|kube|azure)\/|(^|\/)\.docker\/config\.json$/,
];
const TEMPLATE = /[._-](example|sample|template|dist)(\.\w+)?$/;

/** Package managers' settings. An install may need them, so they are held back only if they hold a password. */
const SETTINGS = /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml|pip\.(conf|ini)|uv\.toml|nuget\.config|auth\.json)$/;
/** A setting whose value is no variable such as `${NPM_TOKEN}`, or a URL with a password in it. */
const PASSWORDS = [
  /(token|password|_auth|authident)["']?[ \t]*(value)?[=: ][ \t]*["']?[^\s"'$={]/i,
  /:\/\/[^\s/:@]+:[^\s/@$]+@/,
];
/** As a file of its own, or within a string of JSON. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([\w+/]{20}|Proc-Type|Version|Comment)/;

/** Whether a file is one of the usual homes of keys and passwords. `path` is relative, and `absolute` is where it is. */
export function mayHoldKeys(path: string, absolute: string): boolean {
  const lower = path.toLowerCase();
  if (!TEMPLATE.test(lower) && KEY_FILES.some((pattern) => pattern.test(lower))) return true;
  const stats = lstatSync(absolute);
  if (!stats.isFile() || stats.size > SNIFFED_BYTES) return false;
  // Without its NUL bytes, the UTF-16 that PowerShell writes reads as ASCII.
  const text = readFileSync(absolute, "latin1").replaceAll("\0", "");
  return PRIVATE_KEY.test(text) || (SETTINGS.test(lower) && PASSWORDS.some((pattern) => pattern.test(text)));
}

import type { ErrorCode } from "../protocol/errors.ts";
import { hostOf } from "./addresses.ts";
import { hidesParentSegment, matchesHost } from "./patterns.ts";

// Go's module proxy and checksum database call whatever host a module path names. Unchecked, a request
// for the module evil.example/<a secret> would deliver that secret.

export const GO_PROXY = "proxy.golang.org";
export const GO_HOSTS: readonly string[] = [GO_PROXY, "sum.golang.org"];

/** Hosts whose logs a stranger cannot read. */
const WELL_KNOWN_HOSTS = [
  ...["github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gopkg.in"],
  ...["golang.org", "google.golang.org", "cloud.google.com", "k8s.io", "sigs.k8s.io"],
  ...["go.uber.org", "go.opentelemetry.io", "go.etcd.io", "go.mongodb.org", "go.yaml.in"],
];

/** Where the proxy sends a client for a large module. */
const DOWNLOADS = { host: "storage.googleapis.com", folder: "/proxy-golang-org-prod/" };

const SUMDB_PREFIX = /^\/sumdb\/sum\.golang\.org(?=\/)/;
const NAMES_NO_MODULE = /^\/(supported|latest|tile\/[\w./]+)$/;
const MODULE_REQUEST = /^\/([\w.~!+/-]+)\/(?:@latest|@v\/[\w.~!+-]+)$|^\/lookup\/([\w.~!+/-]+)@[\w.~!+-]+$/;

interface Reach {
  readonly allow: readonly string[];
  /** The Go modules that the starting commits of the sandbox's checkouts name. */
  readonly goModules: readonly string[];
}

/** Why a request may not go to Go's proxy or checksum database, if it is for them and may not. */
export function goRefusal(url: URL, { allow, goModules }: Reach): { reason: string; code?: ErrorCode } | undefined {
  if (!GO_HOSTS.includes(hostOf(url))) return undefined;
  const path = `${url.pathname}${url.search}`.replace(SUMDB_PREFIX, "").replaceAll(/%(21|2b|40)/gi, decodeURIComponent);
  if (NAMES_NO_MODULE.test(path)) return undefined;
  const [, fromProxy, fromLookup] = MODULE_REQUEST.exec(path) ?? [];
  // The protocol writes a capital letter as "!" and the small one.
  const module = (fromProxy ?? fromLookup)?.replaceAll(/!(.)/g, (_, letter: string) => letter.toUpperCase());
  if (module === undefined) {
    return { reason: `This sandbox may send ${hostOf(url)} only the requests of Go's module protocol.` };
  }

  const [host = ""] = module.split("/");
  if (goModules.includes(module) || [...WELL_KNOWN_HOSTS, ...allow].some((each) => matchesHost(each, host))) {
    return undefined;
  }
  const reason =
    `This sandbox may not ask for the Go module ${module}: the proxy would call ${host}, ` +
    `and the starting commit does not name that module. Add ${host} to the sandbox's egress.allow.`;
  // To find a package, go asks for each prefix of its path, and gives up at any error but a 404.
  return goModules.some((named) => module.startsWith(`${named}/`)) ? { reason, code: "not_found" } : { reason };
}

/** Whether it follows the proxy's redirect. The rest of that host is anyone's storage, and stays closed. */
export function isGoDownload(method: string, url: URL): boolean {
  const isInFolder = url.pathname.startsWith(DOWNLOADS.folder) && !hidesParentSegment(url.pathname);
  return (method === "GET" || method === "HEAD") && hostOf(url) === DOWNLOADS.host && isInFolder;
}

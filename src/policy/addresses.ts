import ipaddr from "ipaddr.js";

const LOCAL_NAME = /(^[^.]*|\.(localhost|localdomain|local|internal|lan|home\.arpa))$/;
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/** A URL's host in its one spelling. The URL parser has already rewritten every form of IP address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, "");
}

function addressOf(host: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  // Only an address ends in a digit or a bracket, and trying to parse a name is slow.
  const bare = /[\d\]]$/.test(host) && host.replace(/^\[|\]$/g, "");
  return bare && ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

/** False for loopback, private, link-local, metadata and reserved addresses, and for local names. */
export function isPublicHost(host: string): boolean {
  const address = addressOf(host);
  if (!address) return !host.endsWith(".") && !LOCAL_NAME.test(host);
  return address.range() === "unicast" && (address.kind() === "ipv4" || address.match(GLOBAL_IPV6));
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || addressOf(host)?.range() === "loopback";
}

import { hostOf } from "./addresses.ts";
import { GITHUB } from "./github-site.ts";
import { hidesParentSegment } from "./patterns.ts";

export const GITHUB_DOWNLOADS = {
  name: "github-downloads",
  /** Where GitHub sends a client for a release's file and for an LFS object. Each address is signed for one file. */
  hosts: ["release-assets.githubusercontent.com", "github-cloud.githubusercontent.com"],
  paths: ["/github-production-release-asset/*", "/alambic/media/*"],
};

const RELEASE_FILE = /^\/[\w.-]+\/[\w.-]+\/releases\/(download|latest\/download)\/./;

/** Whether it asks github.com for a release's file. This rule cannot list that host, as the `github` rule does. */
export function isReleaseDownload(method: string, url: URL): boolean {
  const isRead = method === "GET" || method === "HEAD";
  const isPlain = url.search === "" && !hidesParentSegment(url.pathname);
  return isRead && hostOf(url) === GITHUB && isPlain && RELEASE_FILE.test(url.pathname);
}

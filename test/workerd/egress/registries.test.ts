import { expect, test } from "vitest";
import { outbound } from "../../../src/egress/forward.ts";
import { builtInRules } from "../../../src/policy/built-in-rules.ts";
import { decide } from "../../../src/policy/decide.ts";

// Decisions only: nothing here is sent anywhere.
const rules = builtInRules({ PADDOCK_NPM_REGISTRY: "https://mirror.test/api/npm/main/", NPM_TOKEN: "made-up" });

function ask(line, policy = {}) {
  const [method, url] = line.split(" ");
  const usual = { rules, allow: [], remotes: [], checkoutHosts: [], goModules: ["vanity.test/Tools/v2"] };
  return decide({ ...usual, ...policy }, { method, url: `https://${url}`, upgrade: false });
}
const outcome = (line, policy) => ask(line, policy).code ?? "allowed";

test.each([
  ["proxy.golang.org/github.com/!azure/sdk/@v/v1.0.0+incompatible.zip", "allowed"],
  ["proxy.golang.org/golang.org/toolchain/@v/v0.0.1-go1.24.0.linux-amd64.zip", "allowed"],
  ["proxy.golang.org/vanity.test/%21tools/v2/@v/list", "allowed"],
  ["proxy.golang.org/vanity.test/!tools/v2/@latest", "allowed"],
  ["proxy.golang.org/sumdb/sum.golang.org/supported", "allowed"],
  ["sum.golang.org/lookup/vanity.test/!tools/v2@v2.1.0", "allowed"],
  ["sum.golang.org/tile/8/0/x001/234.p/5", "allowed"],
  ["proxy.golang.org/vanity.test/!tools/v2/secret/@v/list", "not_found"],
  ["proxy.golang.org/vanity.test/secret/@v/list", "egress_denied"],
  ["proxy.golang.org/out.test/secret/@latest", "egress_denied"],
  ["proxy.golang.org./github.com.out.test/secret/@v/list", "egress_denied"],
  ["proxy.golang.org/github.com@out.test/secret/@v/list", "egress_denied"],
  ["proxy.golang.org/github.com/%252e%252e/out.test/@v/list", "egress_denied"],
  ["proxy.golang.org//out.test/secret/@v/list", "egress_denied"],
  ["proxy.golang.org/github.com/a/b/@v/list?secret", "egress_denied"],
  ["proxy.golang.org/sumdb/sum.golang.org/lookup/out.test/secret@v1.0.0", "egress_denied"],
  ["proxy.golang.org/sumdb/out.test/latest", "egress_denied"],
  ["sum.golang.org/lookup/out.test/secret@v1.0.0", "egress_denied"],
  ["storage.googleapis.com/proxy-golang-org-prod/8e29-google.golang.org:api-v0.1.0.zip?Signature=a", "allowed"],
  ["storage.googleapis.com/proxy-golang-org-prod/..%2fother/secret", "egress_denied"],
  ["storage.googleapis.com/proxy-golang-org-prod-2/secret", "egress_denied"],
])("go: GET %s is %s", (url, expected) => {
  expect(outcome(`GET ${url}`)).toBe(expected);
});

test("Go's proxy may call a host that the sandbox may reach itself, and no other, however the proxy is allowed", () => {
  const line = "GET proxy.golang.org/out.test/module/@v/list";
  expect(outcome(line, { allow: ["out.test"] })).toBe("allowed");
  expect(ask(line, { rules: [], allow: ["proxy.golang.org"] }).reason).toMatch(/Add out.test to/);
});

test("Go's storage host opens only for downloads under the go rule, and can still be allowed whole", () => {
  const url = "storage.googleapis.com/proxy-golang-org-prod/a.zip";
  expect([outcome(`PUT ${url}`), outcome(`GET ${url}`, { rules: [] })]).toEqual(["egress_denied", "egress_denied"]);
  expect(outcome("PUT storage.googleapis.com/mine/a", { allow: ["storage.googleapis.com"] })).toBe("allowed");
});

test.each([
  ["POST mirror.test/api/npm/main/-/npm/v1/security/advisories/bulk", "allowed"],
  ["POST mirror.test/api/npm/main/-/npm/v1/security/audits/quick", "allowed"],
  ["POST registry.yarnpkg.com/-/npm/v1/security/audits", "allowed"],
  ["POST pypi.org/-/npm/v1/security/audits", "egress_denied"],
  ["POST mirror.test/api/npm/main/-/v1/login", "egress_denied"],
  ["PUT mirror.test/api/npm/main/-/npm/v1/security/audits", "egress_denied"],
  ["GET mirror.test/files/a-1.0.0.tgz", "allowed"],
  ["GET mirror.test/api/go/main/out.test/secret/@v/list", "egress_denied"],
  ["GET mirror.test/api/npm/main/auth", "allowed"],
  ["GET mirror.test/api/npm/main/auth/-/auth-1.0.0.tgz", "allowed"],
  ["GET mirror.test/api/npm/main/auth/acme", "egress_denied"],
  ["GET mirror.test/api/npm/main/-/npm/v1//%74okens", "egress_denied"],
])("npm: %s is %s", (line, expected) => {
  expect(outcome(line)).toBe(expected);
});

test("PyPI, which publishes the User-Agent of each download, does not get the container's", () => {
  const request = new Request("https://files.pythonhosted.org/a.whl", { headers: { "user-agent": "pip/secret" } });
  const grant = ask("GET files.pythonhosted.org/a.whl");
  expect(outbound(request, grant, null).headers.get("user-agent")).toBe("paddock");
});

test.each([
  ["GET apt.test/debian/pool/main/t/tree.deb", "allowed"],
  ["GET apt.test/debian-security/dists/InRelease", "allowed"],
  ["PUT apt.test/debian/pool/main/t/tree.deb", "egress_denied"],
  ["GET conda.test/conda-forge/noarch/repodata.json.zst", "allowed"],
  ["GET conda.test/conda-forge-of-a-stranger/noarch/repodata.json.zst", "egress_denied"],
])("the rules debian and conda read only the image's own sources: %s is %s", (line, expected) => {
  const sources = builtInRules({
    PADDOCK_DEBIAN_SOURCES: "http://apt.test/debian/ http://apt.test/debian-security/",
    PADDOCK_CONDA_CHANNEL: "https://conda.test/conda-forge",
  });
  expect(outcome(line, { rules: sources })).toBe(expected);
});

const RELEASE = "github.com/others/tool/releases/download/v1.0.0%2B1/tool.tgz";
const withoutGit = { rules: rules.filter(({ name }) => name !== "github") };

test.each([
  [`GET ${RELEASE}`, "allowed"],
  ["HEAD github.com/others/tool/releases/latest/download/tool.tgz", "allowed"],
  ["GET release-assets.githubusercontent.com/github-production-release-asset/1/a?sig=b", "allowed"],
  [`POST ${RELEASE}`, "egress_denied"],
  [`GET ${RELEASE}?secret`, "egress_denied"],
  ["GET github.com/others/tool/releases/download/..%2f..%2f..%2f..%2fsearch", "egress_denied"],
  ["GET github.com/others/tool/issues", "egress_denied"],
  ["GET release-assets.githubusercontent.com/another-bucket/secret", "egress_denied"],
  ["GET repo.maven.apache.org/maven2/junit/junit/maven-metadata.xml", "allowed"],
  ["PUT repo1.maven.org/maven2/a.jar", "egress_denied"],
  ["POST rubygems.org/api/v1/gems", "egress_denied"],
  ["POST plugins.gradle.org/api/v1/publish", "egress_denied"],
])("with no git rule, %s is %s", (line, expected) => {
  expect(outcome(line, withoutGit)).toBe(expected);
});

test("a release's file is asked for with no token, and with no header that its owner could read", () => {
  const headers = { authorization: "token theirs", referer: "https://secret.test/", range: "bytes=1-" };
  const sent = outbound(new Request(`https://${RELEASE}`, { headers }), ask(`GET ${RELEASE}`, withoutGit), null);
  expect([...sent.headers.keys()]).toEqual(["accept-encoding", "range"]);
  expect(ask(`GET ${RELEASE}`, { rules: builtInRules({ GITHUB_TOKEN: "made-up" }) }).credentials).toEqual([]);
});

test.each([
  ["POST github.com/acme/site.git/info/lfs/objects/batch", { lfsBatch: true, credentials: [{ value: "made-up" }] }],
  ["POST github.com/acme/other.git/info/lfs/objects/batch", { lfsBatch: true, credentials: [] }],
  [`GET github.com/acme/site.git/gitlab-lfs/objects/${"a".repeat(64)}`, { credentials: [{ value: "made-up" }] }],
  [`PUT github.com/acme/site.git/info/lfs/objects/${"a".repeat(64)}`, { decision: "denied" }],
  ["POST github.com/acme/site.git/info/lfs/objects/batch?operation=upload", { decision: "denied" }],
  ["POST github.com/acme/site.git/info/lfs/locks", { decision: "denied" }],
])("Git LFS: %s", (line, verdict) => {
  const remotes = [{ url: "https://github.com/acme/site", push: true }];
  expect(ask(line, { rules: builtInRules({ GITHUB_TOKEN: "made-up" }), remotes })).toMatchObject(verdict);
});

import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { projectRoot } from "../../../scripts/local/paths.ts";
import { folderWith, start } from "../../e2e/cli/support.ts";

const ACCOUNT = "0123456789abcdef0123456789abcdef";

/**
 * What the real wrangler needs of Cloudflare's API to deploy a Worker, on loopback. It also answers
 * as the deployed service would to a token that it does not know. It has no image registry, so the
 * configuration names no container.
 */
export async function mockCloudflare({ secrets, buckets = [], vars = "", brokenSecrets = false } = {}) {
  const account = { secrets, buckets, uploads: [] };
  const failure = (status, code) => ({ status, errors: [{ code, message: "The mock refuses." }] });

  async function answer(method, path, request) {
    const body = new Response(await buffer(request), {
      headers: { "content-type": request.headers["content-type"] ?? "" },
    });
    const route = `${method} ${path.replace(`/accounts/${ACCOUNT}`, "")}`;
    const noWorker = !account.secrets && failure(404, 10007);
    switch (route) {
      case "GET /user/tokens/verify":
        return { result: { status: "active" } };
      case "GET /user":
        return { result: { email: "user@example.test" } };
      case "GET /accounts":
        return { result: [{ id: ACCOUNT, name: "Test" }] };
      case "GET /memberships":
        return { result: [{ account: { id: ACCOUNT, name: "Test" } }] };
      case "GET /r2/buckets/backups":
        return buckets.includes("backups") ? { result: { name: "backups" } } : failure(404, 10006);
      case "POST /r2/buckets":
        buckets.push((await body.json()).name);
        return { result: {} };
      case "POST /graphql":
        return { data: { viewer: { accounts: [] } } };
      case "GET /workers/scripts/paddock/secrets":
        if (brokenSecrets) return failure(403, 10_001);
        return noWorker || { result: Object.keys(account.secrets).map((name) => ({ name, type: "secret_text" })) };
      case "GET /workers/services/paddock":
        return (
          noWorker || { result: { default_environment: { script: { tag: "t", last_deployed_from: "wrangler" } } } }
        );
      case "GET /workers/scripts/paddock/deployments":
        return noWorker || { result: { deployments: [] } };
      case "GET /workers/scripts/paddock/settings":
        return noWorker || { result: { bindings: [] } };
      case "POST /workers/scripts/paddock/versions":
      case "PUT /workers/scripts/paddock": {
        const { bindings, keep_bindings: kept } = JSON.parse((await body.formData()).get("metadata"));
        const ofType = (type) =>
          Object.fromEntries(bindings.filter((each) => each.type === type).map(({ name, text }) => [name, text]));
        account.secrets = { ...(kept?.includes("secret_text") && account.secrets), ...ofType("secret_text") };
        account.uploads.push(ofType("plain_text"));
        return { result: { id: "1", deployment_id: "1", resources: { script: {} } } };
      }
      case "GET /workers/workers/paddock":
        return { result: { subdomain: { enabled: true } } };
      case "GET /workers/subdomain":
        return { result: { subdomain: "test" } };
      default:
        return { result: {} };
    }
  }

  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://mock");
    const { status = 200, ...reply } = pathname.startsWith("/v1/")
      ? { status: 401, error: { code: "unauthorized", message: "The mock knows no token." } }
      : await answer(request.method, pathname, request);
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: status === 200, errors: [], messages: [], ...reply }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;

  const config = {
    name: "paddock",
    main: "worker.js",
    compatibility_date: "2026-08-15",
    r2_buckets: [{ binding: "BACKUPS", bucket_name: "backups" }],
  };
  const folder = folderWith({
    "wrangler.json": JSON.stringify(config),
    "worker.js": "export default { fetch: () => new Response() }",
    ...(vars && { ".deploy.vars": vars }),
  });
  const wranglerEnv = {
    CLOUDFLARE_API_BASE_URL: url,
    CLOUDFLARE_API_TOKEN: "made-up-cloudflare-token",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
  };
  const script = [
    process.execPath,
    join(projectRoot, "scripts/deploy.ts"),
    `--config=${join(folder, "wrangler.json")}`,
  ];
  return {
    account,
    varsFile: join(folder, ".deploy.vars"),
    deploy: ({ service = url, env, args = [] } = {}) =>
      start([...script, `--url=${service}`, ...args], { env: { ...wranglerEnv, ...env } }).ended,
  };
}

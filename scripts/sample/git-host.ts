import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "../local/paths.ts";
import { type GitHost, startGitHost } from "../mocks/git-host.ts";
import { startUpstream } from "../mocks/upstream.ts";

export const REPO = "acme/median";

const folder = join(projectRoot, "examples/median");

/** A mock of GitHub that has `examples/median` as a repository, and shows each pull request as a page of text. */
export async function startSampleGitHost(): Promise<GitHost> {
  const pages = await startUpstream(async ({ url }, response) => {
    const pull = host.pullRequests.find(({ html_url }) => html_url === `${pages.url}${url}`);
    response.writeHead(pull ? 200 : 404, { "content-type": "text/plain; charset=utf-8" });
    if (!pull) return response.end("There is no such pull request.");
    const commits = await host.git(REPO, "log", "--reverse", "--patch", `${pull.base}..${pull.head}`);
    return response.end(`#${pull.number} ${pull.title}\n\n${pull.body}\n\n${commits}\n`);
  });
  const host = await startGitHost({ site: pages.url });
  await host.create(
    REPO,
    Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))])),
  );
  return {
    ...host,
    async close() {
      pages.close();
      await host.close();
    },
  };
}

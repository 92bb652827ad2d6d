import * as z from "zod";
import type { GitHubApp } from "../policy/rule.ts";
import type { GitHubRepository } from "../protocol/api/github.ts";
import { apiAsApp, installation, mintToken } from "./app.ts";
import { unlessAbsent } from "./ask.ts";
import { bearer, directApi } from "./direct.ts";
import { type GitHub, listAll } from "./github.ts";

const repository = z.object({ full_name: z.string(), default_branch: z.string() });
type Repository = z.infer<typeof repository>;

export async function listRepositories(github: GitHub): Promise<GitHubRepository[]> {
  const { app } = github.rule;
  const found = await (app ? repositoriesOfApp(app) : github.list("/user/repos?sort=pushed", repository));
  return found
    .map(({ full_name: name, default_branch: defaultBranch }) => ({ name, url: github.urlOf(name), defaultBranch }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

async function repositoriesOfApp(app: GitHubApp): Promise<Repository[]> {
  const api = await apiAsApp(app);
  const page = z.object({ repositories: z.array(repository) }).transform(({ repositories }) => repositories);
  const installations = await listAll(api, "/app/installations", z.array(installation));
  const lists = installations.map(async ({ id }) => {
    // The one token that is for more than one repository. It can read only their names.
    const token = await mintToken(api, id, { permissions: { metadata: "read" } });
    return listAll(directApi(app.root, [bearer(token)]), "/installation/repositories", page);
  });
  return (await Promise.all(lists)).flat();
}

/** By GitHub's own answer, which counts teams and the organization's base permission. A `maintain` role is `write`. */
export async function mayWrite(github: GitHub, repo: string, login: string): Promise<boolean> {
  const path = `/repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`;
  const answer = await unlessAbsent(github.ask(path, z.object({ permission: z.string() })));
  return ["admin", "maintain", "write"].includes(answer?.permission ?? "none");
}

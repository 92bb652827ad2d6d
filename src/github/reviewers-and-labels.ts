import * as z from "zod";
import { PaddockError } from "../protocol/errors.ts";
import { askGitHub, type GitHubApi } from "./ask.ts";

type Names = readonly string[];

interface Additions {
  /** As `/repos/owner/name`. */
  readonly repository: string;
  readonly number: number;
  readonly reviewers: Names;
  readonly labels: Names;
}

/** Returns what GitHub refused. The pull request is open by now, and a reviewer who has left must not undo that. */
export async function addReviewersAndLabels(
  api: GitHubApi,
  { repository, number, reviewers, labels }: Additions,
): Promise<string[]> {
  const post = (path: string, json: object): Promise<unknown> =>
    askGitHub(api, `${repository}${path}`, z.unknown(), { method: "POST", json });
  const label = (names: Names): Promise<unknown> => post(`/issues/${number}/labels`, { labels: names });
  const request = (names: Names): Promise<unknown> =>
    post(`/pulls/${number}/requested_reviewers`, {
      reviewers: names.filter((name) => !name.includes("/")),
      team_reviewers: names.flatMap((name) => name.split("/").slice(1)),
    });
  const logins = reviewers.map((name) => name.replace(/^@/, ""));
  return [
    ...(await refusalsOf(label, labels, "The pull request was not labelled")),
    ...(await refusalsOf(request, logins, "No review was requested from")),
  ];
}

async function refusalsOf(add: (names: Names) => Promise<unknown>, names: Names, failure: string): Promise<string[]> {
  try {
    if (names.length > 0) await add(names);
    return [];
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    if (names.length === 1 || error.code !== "invalid_argument")
      return [`${failure} ${names.join(", ")}. ${error.message}`];
    // GitHub refuses them all for one that is wrong.
    const refusals: string[] = [];
    for (const name of names) refusals.push(...(await refusalsOf(add, [name], failure)));
    return refusals;
  }
}

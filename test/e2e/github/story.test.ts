import { expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { fromIssueToMerge, gitHubWorld } from "./story.ts";

const world = await gitHubWorld();
const paddock = newOwner();

test("with an app, an issue becomes a pull request, whose review and red CI come back until it is merged", async () => {
  const team = await world.newTeam(paddock, { app: true, automation: { caps: { ciFixes: 1 } } });
  await fromIssueToMerge(world, team);

  const minted = [...world.github.tokens.values()];
  expect(minted.map(({ repositories }) => repositories)).toEqual(minted.map(() => [team.repo.split("/")[1]]));
  expect(minted.map(({ permissions }) => permissions)).toEqual(
    expect.arrayContaining([{ contents: "read" }, { contents: "write" }]),
  );
  const toLogs = world.github.requests.filter(({ url }) => url.startsWith("/signed-logs/"));
  expect(toLogs.map(({ headers }) => headers.authorization)).toEqual([undefined]);
}, 600_000);

import { beforeAll, expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { useHosts } from "./support.ts";

const paddock = newOwner();
const { host } = await useHosts(paddock);
let sandbox;

const openPullRequest = () => sandbox.openPullRequest({ title: "Work" });

beforeAll(async () => {
  await Promise.all(["acme/app", "acme/blog"].map((name) => host.create(name)));
  sandbox = await paddock.create({ repo: { url: "acme/app", install: false, warmStart: false } });
});

test("a short rate limit is waited out, by git and at the API", async () => {
  host.limitRate(/git-receive-pack$/, 429, { "retry-after": "1" });
  host.limitRate(/pulls/, 403, { "retry-after": "1" });
  expect(await openPullRequest()).toMatchObject({ number: 1 });
});

test.for([/pulls/, /upload-pack/])("a long rate limit on %s is named, with the day that it ends", async (url) => {
  const end = new Date(Date.now() + 3_600_000);
  host.limitRate(url, 403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(end / 1000)) });
  const message = expect.stringContaining(end.toISOString().slice(0, 10));
  await expect(openPullRequest()).rejects.toMatchObject({ code: "rate_limited", message });
});

test("a renamed repository is reported with its new name, by the API and by git", async () => {
  const moved = (to) => ({ code: "repository_moved", message: expect.stringContaining(to) });
  await host.rename("acme/app", "acme/shop", "served");
  await expect(openPullRequest()).rejects.toMatchObject(moved("acme/shop"));
  await host.rename("acme/blog", "acme/news", "redirected");
  await expect(sandbox.addCheckout({ url: "acme/blog", path: "blog" })).rejects.toMatchObject(moved("acme/news"));
});

import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { builtCli, folderWith, repositoryWith, write } from "../../e2e/cli/support.ts";

const cli = await builtCli();
const tokens = [];
const server = createServer((request, response) => {
  tokens.push(request.headers.authorization);
  if (request.url.startsWith("/moved")) response.writeHead(308, { location: "https://paddock.test/" });
  response.end('{"items": []}');
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => server.close());
const url = `http://127.0.0.1:${server.address().port}`;

test("it finds its own checkout's server, never a working folder's, and sends that token nowhere else", async () => {
  const announced = { ".paddock/server.json": JSON.stringify({ url, token: "local", pid: 1 }) };
  expect((await cli.run(["ls"], { cwd: folderWith(announced) })).stderr).toContain("No Paddock was found");
  await cli.ok(["ls"], { env: { PADDOCK_STATE_DIR: `${folderWith(announced)}/.paddock` } });

  write(cli.installed, announced);
  await cli.ok(["ls"]);
  expect((await cli.run(["ls", "--url", `${url}/other`])).stderr).toContain("Set PADDOCK_TOKEN");
  expect(tokens).toEqual(["Bearer local", "Bearer local"]);
});

test("a list loads no `fetch`, which would double its time, and follows no redirect", async () => {
  const spy = folderWith({ "spy.cjs": 'process.on("exit", () => console.error(process.moduleLoadList.join()))' });
  const env = { PADDOCK_URL: url, PADDOCK_TOKEN: "t", NODE_OPTIONS: `--require=${spy}/spy.cjs` };
  const { stderr } = await cli.ok(["ls"], { env });
  expect([stderr.includes("NativeModule http,"), stderr.includes("undici")]).toEqual([true, false]);
  expect((await cli.run(["sleep", "a", `--url=${url}/moved`], { env })).stderr).toContain(
    "redirects to https://paddock.test/",
  );
});

test.for([
  [["run", "./missing", "Do it"], "./missing is not a folder"],
  [["run", ".", " "], "The prompt is empty"],
  [["run", "acme/site", "Do it", "--apply"], "--apply needs a local folder"],
  [["run", ".", "Do it", "--push"], 'no git remote "origin"'],
  [["run", ".", "Do it", "--tries=2", "--apply"], "Give --check"],
  [["run", ".", "Do it", "--tries=11"], "at most 10"],
  [["run", "acme/site", "Do it", "--fixes=1"], "--fixes needs --check"],
  [["run", ".", "Do it", "--pr"], "A pull request needs a repository"],
  [["run", ".", "Do it", "--push", "--detach"], "After --detach, use paddock push"],
  [["run", ".", "Do it", "--model=no such"], "not a model's name"],
  [["run", ".", "Do it", "--plan", "--apply"], "cannot be used with"],
  [["run", ".", "Do it", "-m", "- Fix it"], "need --push"],
  [["run", ".", "Do it", "--push", "-m", " "], "may not be empty"],
  [["run", "acme/site", "Do it", "--whole-repo"], "for a local folder"],
  [["run", "./missing", "- Fix the form\n- Test it"], "./missing is not a folder"],
  [["run", "./missing", "--force is broken", "--yes"], "./missing is not a folder"],
  [["run", "./missing", "-y is broken", "--ask"], "./missing is not a folder"],
  [["continue", "a", "--oops"], "put -- before a prompt"],
  [["create", "a", "--allow-ci-changes"], "needs --agent-push"],
  [["create", "a", "--idle-timeout=5"], "such as 90s"],
  [["create", "a", "--env-file=missing.env"], "missing.env"],
  [["exec", "a", "ls", "-la"], "put -- before the program"],
  [["cp", "a", "b"], "One side must be local"],
])("%j is refused before any request", async ([args, advice]) => {
  const before = tokens.length;
  const { code, stderr } = await cli.run(args, {
    cwd: repositoryWith({ a: "" }),
    env: { PADDOCK_URL: url, PADDOCK_TOKEN: "t" },
  });
  expect([code, stderr, tokens.length]).toEqual([1, expect.stringContaining(advice), before]);
});

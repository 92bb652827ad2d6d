import { expect, test } from "vitest";
import { packageMirrors } from "../e2e/environments/support.ts";
import { taskWorld } from "../e2e/tasks/support.ts";

const { model, newTeam, script } = await taskWorld();
const mirrors = await packageMirrors({ debian: ["chromium-headless-shell", "fonts-liberation"] });

const SITE = {
  "paddock.json": '{ "browser": true, "check": "grep -q Thanks index.html" }',
  "index.html": `<button onclick="this.textContent = 'Oops'">Sign up</button>`,
};

const browser = (tool, input = {}) => ({ mcp: "browser", tool: `browser_${tool}`, input });

test("each agent opens its own server, clicks, and leaves screenshots that stay with the task", async () => {
  const team = await newTeam({ files: SITE });
  await mirrors.useFor(team.paddock);
  const prompt = script(
    { run: "sed -i s/Oops/Thanks/ index.html" },
    {
      run: "setsid python3 -m http.server 8000 > /dev/null 2>&1 & curl -s --retry 30 --retry-connrefused localhost:8000",
    },
    browser("navigate", { url: "http://localhost:8000/" }),
    browser("click", { target: "button" }),
    browser("snapshot"),
    browser("take_screenshot", { filename: "clicked.png", scale: "css" }),
    browser("take_screenshot", { scale: "css" }),
    browser("navigate", { url: "https://fonts.test/" }),
  );
  const task = await team.start({ prompt, tries: [{ agent: "claude" }, { agent: "codex" }] });
  const { tries, blockedHosts } = await task.done();

  expect(blockedHosts).toEqual(["fonts.test"]);
  for (const [index, provider] of ["anthropic", "openai"].entries()) {
    const { heard, body } = model.calls.findLast((call) => call.provider === provider);
    expect(heard.map(({ text }) => text).join("\n")).toMatch(/button \\?"Thanks/);
    expect(body).toContain("image/png");
    expect(tries[index]).toMatchObject({ changes: { files: 1 }, checks: [{ passed: true }] });

    const { items } = await task.call("listArtifacts", { try: index });
    const shots = items.map(({ path }) => path).filter((path) => path.endsWith(".png"));
    expect(shots).toEqual(["clicked.png", expect.stringMatching(/^page-/)]);
    const png = Buffer.from(await (await task.call("readArtifact", { try: index, path: "clicked.png" })).bytes());
    expect([png.toString("latin1", 1, 4), png.readUInt32BE(16)]).toEqual(["PNG", 1280]);
  }
}, 1_200_000);

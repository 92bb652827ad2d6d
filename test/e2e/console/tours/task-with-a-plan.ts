import { expect } from "vitest";
import { containing, pause } from "../../support/agents.ts";
import { FIX } from "../../tasks/support.ts";

const PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
const MARKUP = "<script>alert(1)</script>";
const LOOK_AROUND = `curl -s https://docs.test/; cd /artifacts; base64 -d <<< ${PIXEL} > shot.gif; echo '${MARKUP}' > a.svg; cd -`;

/** Denied hosts are allowed, artifacts are shown, a plan is carried out, and a follow-up that is withdrawn or dropped is sent again. */
export default async function ({ newTeam, model, script, visit }) {
  const team = await newTeam();
  const repo = { ...team.repo, install: "! curl -s https://packages.test/ | grep egress_denied" };
  const task = await team.start({
    repo,
    prompt: script({ run: LOOK_AROUND }, { say: "Change the minus." }),
    mode: "plan",
  });
  const { page, see, fill, choose, tab, once, stage } = await visit(team, { at: `/tasks/${task.id}` });
  await stage("Prepare: waiting");
  await once("Allow", /\/v1\/tasks\//);
  await stage("Plan: done");
  await see("Change the minus.");
  await see("This task was denied these hosts");
  await once("Allow", /egress\/allow$/);

  await tab("Artifacts");
  await expect.poll(() => page.getByAltText("shot.gif").evaluate((image) => image.naturalWidth)).toBe(1);
  const panel = page.getByRole("tabpanel");
  await panel.getByText("a.svg").click();
  await panel.getByText(MARKUP).waitFor();
  await tab("Changes");

  const midway = pause();
  model.on("Carry out the plan.", FIX, midway.step);
  await once("Carry out the plan", /messages$/);
  await midway.reached;
  const later = script({ say: "Heard at last." });
  await fill("Prompt", later);
  await choose("Mode", "Plan only");
  await once("Queue", /messages$/);
  await once("Withdraw", /^DELETE .*messages/);
  await see(/^Withdrawn/);
  await once("Send again", /resend$/);
  await see(/^Queued · plan only/);
  await once("Stop", /cancel$/, { asks: true });
  await stage("Work: stopped");
  midway.go();
  await page.getByRole("tabpanel").getByText("sum.js").first().waitFor();
  expect(await page.getByRole("dialog").count()).toBe(0);
  await page.reload();
  await once("Send again", /resend$/);
  await see("Heard at last.");
  expect(await task.done()).toMatchObject({
    mode: "plan",
    unheardMessages: [],
    egress: { allow: ["packages.test", "docs.test"] },
  });
  expect(await task.prompts()).toEqual([containing("cue"), "Carry out the plan.", later, later, later]);
  await page.getByRole("link", { name: "Sandbox", exact: true }).click();
  await see("This sandbox is asleep");
  await see("This sandbox belongs to a task");
  expect(await page.getByText(/budget is spent|Change budget/).count()).toBe(0);
  await once("Wake", /wake$/);
}

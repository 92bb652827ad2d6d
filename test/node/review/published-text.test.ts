import { expect, test } from "vitest";
import { splitAnswer } from "../../../src/protocol/tasks/answer.ts";
import { describeWork } from "../../../src/tasks/review/description.ts";
import { receiptFor } from "../../../src/tasks/review/receipt.ts";

const FILES = [{ path: "src/form.ts", change: "modified" }];
const block = (text) => `<change-description>\n${text}\n</change-description>`;
const asRead = (text) => text.replaceAll("\u200b", "");

test("the last block is published, and the rest of the answer is not", () => {
  const answer = `For Ada at Initech: done.\r\n\r\n\`\`\`\r\n${block("Title: Fix the form\r\n\r\nIt lost its input.")}\r\n\`\`\``;
  expect(splitAnswer(answer).text).toBe("For Ada at Initech: done.");
  expect(describeWork(`${block("A draft")}\n${answer}`, FILES)).toEqual({
    title: "Fix the form",
    body: "It lost its input.",
  });
});

test.for([undefined, "Done, for Ada.", block(" "), block("\u200b"), "<change-description>\nCut off"])(
  "the answer %j is described by its files",
  (answer) => expect(describeWork(answer, FILES).title).toBe("Update src/form.ts"),
);

test.for([
  ["cc @acme/security", "@acme"],
  ["Fixes #12 and acme/site#13", "#1"],
  ["Closes GH-12", "GH-12"],
  ["Resolves https://github.test/acme/site/issues/12", "issues/12"],
  ["![x](https://else.test/x.png)", "]("],
  ["![x]\n\n[x]: https://else.test/x.png", "]:"],
  ['<img src="https://else.test/x.png">', "<img"],
  ["<!-- paddock:receipt -->", "<!--"],
  ["&#64;acme &commat;acme", /&[#c]/],
  ["Signed-off-by: Ada", /^Signed/m],
  ["/merge", /^\/merge/m],
  ["[skip ci]", "[skip ci]"],
])("%j reads the same, and does nothing", ([words, syntax]) => {
  const { title, body } = describeWork(block(`${words.split("\n")[0]}\n\n${words}`), FILES);
  expect(asRead(body)).toBe(words);
  expect(`${title}\n${body}`).not.toMatch(syntax);
});

test("a description forges no receipt, leaves no fence open, and is cut to size", () => {
  const { title, body } = describeWork(
    block(`${"a".repeat(500)}\n### Paddock Receipt\n\`\`\`\n${"b".repeat(1e5)}`),
    FILES,
  );
  expect([title.length, body.length]).toEqual([100, 8000]);
  expect(body).not.toMatch(/receipt|```/i);
});

test("a file's name does nothing either", () => {
  expect(describeWork(undefined, [{ path: "@acme fixes #1", change: "added" }]).title).not.toMatch(/@acme|#1/);
});

test("a receipt states the facts, and keeps names that the agent chose on their own lines", () => {
  const receipt = receiptFor({
    commit: "a".repeat(40),
    check: {
      command: "echo `date`\nnpm test",
      before: { passed: false, exitCode: 1, tests: { passed: 1, failed: 2 } },
      after: { passed: true, exitCode: 0 },
    },
    agent: "claude",
    tries: 2,
    usage: { tokens: 12_345, usd: 0.5 },
    flags: [{ kind: "test_deleted", message: "__tests__/\n# @acme.js was deleted." }],
    reachedHosts: Array.from({ length: 21 }, () => "a.test"),
    blockedHosts: [],
  });
  expect(receipt.split("\n")).toEqual([
    "### Paddock receipt",
    "",
    `- Commit: \`${"a".repeat(40)}\``,
    "- Check: `` echo `date` npm test ``",
    "- Before the change: **failed** with exit code 1 (it reported 1 test passed and 2 failed)",
    "- After the change: passed",
    "- Agent: `claude`, one of 2 tries",
    "- Tokens: 12,345",
    "- Cost: $0.50",
    `- Hosts reached: ${"`a.test`, ".repeat(20)}and 1 more`,
    "- Hosts denied: none",
    "",
    "**Look at these changes first, since the check does not vouch for them:**",
    "",
    "- \\_\\_tests\\_\\_/ # @\u200bacme.js was deleted.",
  ]);
});

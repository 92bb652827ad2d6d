import { expect, test } from "vitest";
import { inTemplate } from "../../../src/operations/pull-request-template.ts";

test.for([
  [
    "under the heading that asks for it",
    "## Type of change\n- [ ] Fix\n## 📝 Description\n<!-- Say why -->",
    "## Type of change\n- [ ] Fix\n\n## 📝 Description\n\nWhy\n\n<!-- Say why -->",
  ],
  [
    "on top, if none does",
    "Thanks!\r\n\r\n# Checklist\r\n- [ ] Tests\r\n",
    "Why\n\nThanks!\n\n# Checklist\n- [ ] Tests",
  ],
  ["in no comment", "<!--\n# Summary\n-->\n# What", "<!--\n# Summary\n-->\n\n# What\n\nWhy"],
  ["in no code", "```\n# Summary\n```", "Why\n\n```\n# Summary\n```"],
])("a description goes %s", ([, template, expected]) => {
  expect(inTemplate("Why", template)).toBe(expected);
});

test("a description that follows the template gains only the sections that it lacks", () => {
  const template = "<!-- Read this -->\n## Summary:\nSay why\n## Testing\nSay how";
  expect(inTemplate("### summary\nWhy", template)).toBe("### summary\nWhy\n\n## Testing\nSay how");
});

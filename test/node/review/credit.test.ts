import { expect, test } from "vitest";
import { credited } from "../../../src/operations/commit-credit.ts";

const ada = { person: "ada@acme.test", personName: "Ada <root@acme.test>" };

test.for([
  [ada, { name: "Ada root@acme.test", email: "ada@acme.test" }],
  [
    { person: "ada@acme.test", personName: "<.>" },
    { name: "ada@acme.test", email: "ada@acme.test" },
  ],
  [{ person: "github:octo" }, { name: "octo", email: "octo@users.noreply.github.com" }],
  [{ token: "admin" }, undefined],
])("a commit that %j asks for has the author %j", ([actor, author]) => {
  expect(credited({ message: "Fix" }, actor).author).toEqual(author);
});

test.for([
  ["fix: it", "\n\n"],
  ["Fix\n\nSigned-off-by: Grace <grace@acme.test>", "\n"],
])("where they name another author, %j gains them as a co-author", ([message, gap]) => {
  const author = { name: "Grace", email: "grace@acme.test" };
  const trailer = "Co-authored-by: Ada root@acme.test <ada@acme.test>";
  expect(credited({ message, author }, ada)).toEqual({ author, message: `${message}${gap}${trailer}` });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEnvFile } from "../../../src/cli/input/env-file.ts";
import { newRoot } from "../../programs/files/support.ts";

function read(contents) {
  const file = join(newRoot(), ".env");
  writeFileSync(file, contents);
  return readEnvFile(file);
}

test.for([
  "A=1\nB=two words\n",
  "\ufeffA=1\r\n\r\nB=two words",
  "A=1\rB=two words\r",
  "# A=2\n  export A = 1 # one\n\tB='two words'  \n\n",
  'A=0\nA="1"\nB=`two words` # two',
  "A=\u00a01\u00a0\nB=two words",
])("%j reads as a clean file does", async (contents) => {
  expect(await read(contents)).toEqual({ A: "1", B: "two words" });
});

test.for([
  ["A=p#ss=w$rd", "p#ss=w$rd"],
  ["A=#fff", "#fff"],
  ["A= # none", ""],
  ["A=it's", "it's"],
  ['A="a # b"', "a # b"],
  ['A="say \\"hi\\"\\nbye"', 'say "hi"\nbye'],
  ["A='C:\\new'", "C:\\new"],
  ['A="one\r\ntwo"', "one\ntwo"],
])("%j keeps its whole value", async ([contents, value]) => {
  expect(await read(contents)).toEqual({ A: value });
});

test.for([
  ["A=1\nsecret\n", "line 2: write NAME=value"],
  ["A: secret", "line 1: write NAME=value"],
  ['\nA="secret\nB="2"', "line 2: the quotes of A"],
  ["A='secret", "line 1: the quotes of A"],
  ["A=“secret”", "line 1: the quotes of A"],
  [Buffer.from("\ufeffA=secret", "utf16le"), "is not UTF-8"],
  [Buffer.from("A=secreté", "latin1"), "is not UTF-8"],
])("a file that cannot be read is refused by its cause, and not quoted (%#)", async ([contents, cause]) => {
  const { message } = await read(contents).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain("secret");
});

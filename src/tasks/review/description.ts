import { type DescribedFile, describeChanges } from "../../protocol/describe-changes.ts";
import { inert } from "../../protocol/inert-text.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { type Description, splitAnswer } from "../../protocol/tasks/answer.ts";
import { RECEIPT_TITLE } from "./receipt.ts";

const TITLE_CHARS = 100;
const BODY_CHARS = 8000;

/** The title and body of a commit or a pull request. Nothing of the answer is in them but its block for publication. */
export function describeWork(answer: string | undefined, files: readonly DescribedFile[]): Description {
  const written = splitAnswer(answer ?? "").description;
  const described = written && publishable(written);
  return described?.title ? described : publishable(describeChanges(files));
}

function publishable({ title, body }: Description): Description {
  const lines = inert(body).split("\n");
  const own = lines.filter((line) => !line.toLowerCase().includes(RECEIPT_TITLE.toLowerCase()));
  return {
    title: shortened(inert(title).replaceAll(/\s+/g, " ").trim(), TITLE_CHARS),
    body: shortened(own.join("\n").trim(), BODY_CHARS),
  };
}

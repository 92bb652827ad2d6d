import { type ScriptedModel, startScriptedModel } from "../scripted-model/server.ts";

export const TASK = "The median of 9, 10 and 200 comes out as 200. Fix that.";
const FOLLOW_UP = "Throw an error if the list is empty.";

const MEAN_OF_MIDDLE = "(sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2";

function described(answer: string, title: string, body: string): { say: string } {
  return { say: `${answer}\n\n<change-description>\n${title}\n\n${body}\n</change-description>` };
}

/** A model that knows the tutorial's prompts. Its first attempt mends only what the prompt names, and so fails the check. */
export async function startSampleModel(): Promise<ScriptedModel> {
  const model = await startScriptedModel({
    withoutCue: "This model follows a script, and knows only the prompts in docs/tutorial.md.",
  });
  model.on(
    TASK,
    { run: "cat median.js" },
    { run: "sed -i 's/sort()/sort((a, b) => a - b)/' median.js" },
    { run: "curl -sS https://not-allowed.test/" },
    { say: "sort() compared the numbers as text. It now compares them as numbers." },
  );
  model.on(
    "<check-output>",
    { run: `sed -i 's|return .*|return ${MEAN_OF_MIDDLE};|' median.js` },
    described(
      "An even count has two middle numbers, so the median is now their mean.",
      "Fix the median of unsorted numbers and of an even count",
      "Numbers were sorted as text, and the upper of two middle numbers was returned.",
    ),
  );
  model.on(
    FOLLOW_UP,
    { run: `sed -i '1a\\  if (numbers.length === 0) throw new RangeError("An empty list has no median");' median.js` },
    described("An empty list now throws a RangeError.", "Refuse an empty list", "Its median came out as NaN."),
  );
  return model;
}

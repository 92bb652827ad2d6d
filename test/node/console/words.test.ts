import { expect, test } from "vitest";
import { wordsFor } from "../../../src/console/ui/words.ts";
import { keyAdvice } from "../../../src/policy/providers.ts";
import { timedOut } from "../../../src/sandbox/sessions/endings.ts";

test.each(["Its owner can raise budget.usd.", timedOut(1000).reason, keyAdvice("openai")])(
  "the console names no field or route of the API in: %s",
  (advice) => expect(wordsFor(advice)).not.toMatch(/budget\.\w|timeoutMs|\/v1\//),
);

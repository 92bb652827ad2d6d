import { hasSettled, type PaddockClient } from "../../src/client/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import type { OutsideWorld } from "./outside-world.ts";
import type { Scenario } from "./scenarios.ts";

/** Both sides are Paddock, so this is what being a task costs. They are timed over HTTP, from this process. */
export function taskScenario(paddock: PaddockClient, { model, repository }: OutsideWorld): Scenario {
  let seen: Promise<{ repo: { url: string }; from: string }> | undefined;

  /** Runs a first task, whose base then serves both sides. */
  async function seeRepository(): Promise<{ repo: { url: string }; from: string }> {
    const repo = { url: await repository() };
    const { id } = await paddock.createTask({ repo, prompt: "Say hello." });
    for await (const event of await paddock.taskEvents({ id })) {
      if (event.type === "task.status" && hasSettled(event)) break;
    }
    const [base] = (await paddock.listAllCheckpoints()).items;
    if (!base) throw new Error(`The first task made no base: ${(await paddock.getTask({ id })).reason}`);
    return { repo, from: base.id };
  }

  return {
    name: "Task on a repository seen before, to first model request",
    baseline: "bare fork and first turn",
    target: { ratio: 1.5 },
    samples: 8,
    async sample(_, side) {
      seen ??= seeRepository();
      const { repo, from } = await seen;
      const prompt = `prompt-${randomId()}`;
      const heard = Promise.withResolvers<number>();
      model.on(prompt, () => {
        heard.resolve(performance.now());
        return { say: "Done." };
      });

      const startedAt = performance.now();
      let remove: () => Promise<unknown>;
      if (side === "paddock") {
        const { id } = await paddock.createTask({ repo, prompt, check: { command: "sleep 30" } });
        remove = () => paddock.deleteTask({ id });
      } else {
        const fork = paddock.sandbox((await paddock.createSandbox({ from, budget: null })).id);
        await fork.submitTurn({ session: (await fork.createSession({ agent: "claude" })).id, prompt });
        remove = () => fork.delete();
      }
      const heardAt = await heard.promise;
      await remove();
      return heardAt - startedAt;
    },
  };
}

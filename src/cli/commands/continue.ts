import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type ContinuationOptions, withDeliveryOptions, withFolderOption } from "../delivery/options.ts";
import { promptOf, withPromptArgument } from "../input/prompt-argument.ts";
import { type AgentOptions, withAgentOptions } from "../run/agent.ts";
import { findSubject, SUBJECT } from "../subject.ts";
import { followUp } from "../tasks/follow-up.ts";
import { continueInPlace } from "../tasks/in-place.ts";

export function addContinue(program: Command, cli: Cli): void {
  const command = program
    .command("continue")
    .summary("give a task's or a sandbox's agent another prompt")
    .description("Go on with the latest conversation, and show all of its changes so far.")
    .argument(...SUBJECT);
  withFolderOption(withDeliveryOptions(withAgentOptions(withPromptArgument(command, "what to do next")))).action(
    async (name: string, task: string, options: AgentOptions & ContinuationOptions) => {
      const prompt = await promptOf(task, options);
      const subject = await findSubject(cli.paddock, name);
      await (subject.task ? followUp(cli, subject, prompt, options) : continueInPlace(cli, subject, prompt, options));
    },
  );
}

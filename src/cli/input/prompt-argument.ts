import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { misuse } from "./misuse.ts";

/** No argument can hold a NUL, so this marks one safely. */
const MARK = "\0";

/** Adds the prompt as an argument. One such as "- Fix the form" is not taken for an option, since no option has a space. */
export function withPromptArgument(command: Command, description: string): Command {
  const parseOptions = command.parseOptions.bind(command);
  const takesValue = (flag: string | undefined): boolean =>
    command.options.some(({ short, long, required }) => required && flag !== undefined && [short, long].includes(flag));
  const isProse = (word: string, before: string | undefined): boolean =>
    /^-[^=]*\s/.test(word) && !takesValue(before) && !takesValue(/^-\w(?=\S)/.exec(word)?.[0]);

  command.parseOptions = (words) => {
    const parsed = parseOptions(words.map((word, index) => (isProse(word, words[index - 1]) ? MARK + word : word)));
    const unmarked = (list: string[]): string[] => list.map((word) => word.replace(MARK, ""));
    return { operands: unmarked(parsed.operands), unknown: unmarked(parsed.unknown) };
  };
  return command
    .argument("<prompt>", `${description}, or - to read it from stdin`)
    .showHelpAfterError("(put -- before a prompt that starts with -, or add --help)");
}

export async function promptOf(argument: string, { ask }: { readonly ask?: boolean }): Promise<string> {
  if (argument === "-" && ask) throw misuse("With --ask, stdin is for the answers. Give the prompt as an argument.");
  const prompt = argument === "-" ? await text(process.stdin) : argument;
  if (prompt.trim() === "") throw misuse("The prompt is empty. Say what the agent should do.");
  return prompt;
}

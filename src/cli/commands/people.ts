import { Argument, type Command } from "commander";
import { itemsOf, type Person, type Role } from "../../client/index.ts";
import { ROLES } from "../../protocol/roles.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const WHO = "an address such as ann@example.com, a domain such as @example.com, or group:<name>";

const COLUMNS: Columns<Person> = {
  WHO: ({ who }) => who,
  NAME: ({ name }) => name,
  ROLE: ({ role }) => role ?? "removed",
  THROUGH: ({ through }) => through,
  "SIGNED IN": ({ signedInAt }) => relativeTime(signedInAt),
};

export function addPeople(program: Command, cli: Cli): void {
  const people = program.command("people").description("list, add or remove the people who may sign in");

  people
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list who belongs to the owner")
    .action(async () => {
      const items = await collect(itemsOf(cli.paddock.listPeople));
      await cli.result({ items }, table(items, COLUMNS, "Nobody yet. `paddock people set <who> <role>` adds someone."));
    });

  people
    .command("set")
    .alias("add")
    .description("add someone, or change their role")
    .argument("<who>", WHO)
    .addArgument(new Argument("<role>").choices(ROLES))
    .action(async (who: string, role: Role) => {
      const person = await cli.paddock.putPerson({ who, role });
      screen.say(oneLine(`${person.who} has the role ${role}.`));
      await cli.result(person);
    });

  people
    .command("rm")
    .description("remove someone, and end their tokens, terminals and previews. Their work stays")
    .argument("<who>", WHO)
    .action(async (who: string) => {
      await cli.paddock.removePerson({ who });
      screen.say(oneLine(`Removed ${who}.`));
      await cli.result({ deleted: [who] });
    });
}

import { Argument, type Command } from "commander";
import { LOCATIONS, type Location } from "../../protocol/api/owners.ts";
import type { Cli } from "../cli.ts";
import { screen } from "../output/screen.ts";

const NEAREST = "nearest";

export function addLocation(program: Command, cli: Cli): void {
  program
    .command("location")
    .summary("show or choose the region of new sandboxes")
    .description("Show or choose the region in which new sandboxes run. Model providers refuse some countries.")
    .addArgument(new Argument("[region]", `"${NEAREST}" places each near its creator`).choices([...LOCATIONS, NEAREST]))
    .action(async (region: Location | typeof NEAREST | undefined) => {
      const { location } = region
        ? await cli.paddock.setLocation({ location: region === NEAREST ? null : region })
        : await cli.paddock.whoAmI();
      if (region) screen.say("Sandboxes that exist stay where they are. Fork one to move it.");
      await cli.result({ location }, location ?? NEAREST);
    });
}

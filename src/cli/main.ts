import { createCli } from "./program.ts";

// The package has it as CommonJS, which starts sooner and allows no `await` here.
void createCli(process.argv.slice(2)).then(({ cli }) => cli.run());

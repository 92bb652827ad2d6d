import { createCli } from "./program.ts";

const { cli } = await createCli(process.argv.slice(2));
await cli.run();

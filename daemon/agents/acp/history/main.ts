import { messageOf } from "../../../../src/protocol/errors.ts";
import { record, restore } from "./files.ts";

// Runs as the agent's user, since the files are the agent's to tamper with.
const [verb, home = "", history = ""] = process.argv.slice(2);
(verb === "restore" ? restore : record)(home, JSON.parse(history)).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

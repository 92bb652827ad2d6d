import { buildConsole } from "./build-console.ts";
import { buildDaemon } from "./build-daemon.ts";

// All that must be there before wrangler builds the Worker and its image.
await Promise.all([buildDaemon(), buildConsole()]);

import { parentPort } from "node:worker_threads";
import type { Commission } from "../picture.ts";
import { paint } from "./paint.ts";

// A failure ends the thread, which is how the daemon hears of it.
parentPort?.on(
  "message",
  (commission: Commission) => void paint(commission).then((picture) => parentPort?.postMessage(picture)),
);

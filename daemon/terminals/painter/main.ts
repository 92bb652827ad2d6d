import { parentPort } from "node:worker_threads";
import type { PaintRequest } from "../picture.ts";
import { paint } from "./paint.ts";

// A failure ends the thread, which is how the daemon hears of it.
parentPort?.on(
  "message",
  (request: PaintRequest) => void paint(request).then((picture) => parentPort?.postMessage(picture)),
);

import { chromium } from "playwright-core";
import { installMissing } from "../../../scripts/local/debian.ts";
import { exclusively, run } from "../../../scripts/local/shell.ts";

/** Starts the machine's Chromium, which talks only to loopback. Close it when done. */
export async function launchBrowser() {
  await exclusively("chromium", () => installMissing({ chromium: "chromium" }, "for the browser tests"));
  return chromium.launch({
    executablePath: await run(["sh", "-c", "command -v chromium"]),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--no-proxy-server",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
    ],
  });
}

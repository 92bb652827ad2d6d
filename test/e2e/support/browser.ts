import { chromium, firefox } from "playwright-core";
import { installMissing } from "../../../scripts/local/debian.ts";
import { exclusively, run } from "../../../scripts/local/shell.ts";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";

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

/** The same for Debian's Firefox, which is driven over WebDriver BiDi. */
export async function launchFirefox() {
  await exclusively("firefox", () => installMissing({ "firefox-esr": "firefox-esr" }, "for the browser tests"));
  // All that is not for loopback goes to this proxy, which refuses it.
  const proxy = await startUpstream((_, response) => response.writeHead(502).end());
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: await run(["sh", "-c", "command -v firefox-esr"]),
    proxy: { server: proxy.url, bypass: "localhost, 127.0.0.1" },
    firefoxUserPrefs: { "network.dns.forceResolve": "127.0.0.1", "network.proxy.failover_direct": false },
  });
  return browser.on("disconnected", () => proxy.close());
}

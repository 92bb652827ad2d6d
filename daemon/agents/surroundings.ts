import { ARTIFACTS } from "../../src/protocol/fields.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";

const BROWSER_OPTIONS = [
  "--browser=chromium",
  "--executable-path=/usr/bin/chromium-headless-shell",
  "--headless",
  "--isolated",
  // Chromium's own sandbox cannot start in a container. The container is the boundary.
  "--no-sandbox",
  "--allow-unrestricted-file-access",
  // All HTTPS ends at the egress proxy, whose CA Chromium does not know, and which checks the real certificate.
  "--ignore-https-errors",
  // With these, and with its working folder there, a screenshot is an artifact and never lands in the diff.
  "--ignore-roots",
  `--output-dir=${ARTIFACTS}`,
  "--file-paths=absolute",
  // Else every action would leave a file there too.
  "--snapshot-mode=none",
  "--codegen=none",
];

/** It runs on the daemon's Node, since the repository's may be too old. */
const BROWSER = {
  command: "/usr/bin/env",
  args: [
    `--chdir=${ARTIFACTS}`,
    "--unset=NODE_OPTIONS",
    process.execPath,
    "/opt/paddock/node_modules/@playwright/mcp/cli.js",
    ...BROWSER_OPTIONS,
  ],
};

/** The header as an adapter takes it: the sandbox's note is among its instructions, and the browser among its servers. */
export function withSurroundings(header: RunHeader): RunHeader {
  const { note, browser, mode, instructions, mcpServers } = header;
  return {
    ...header,
    instructions: [note, instructions].filter(Boolean).join("\n\n") || undefined,
    // A planner can write no file and reach none of the sandbox's servers.
    mcpServers: browser && mode === "build" ? { browser: BROWSER, ...mcpServers } : mcpServers,
  };
}

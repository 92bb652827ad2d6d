import { expect, test } from "vitest";
import { sandboxNote } from "../../../src/sandbox/sessions/sandbox-note.ts";

const BARE = { packages: [], tools: {}, services: {}, env: {}, browser: false };

test("the note names what the sandbox has, and no variable's value", () => {
  const environment = {
    packages: ["libpq-dev"],
    tools: { node: "22" },
    services: { db: { command: "postgres", port: 5432 } },
    env: { DATABASE_URL: "postgres://made-up" },
    browser: true,
    check: "npm test",
  };
  const note = sandboxNote({ environment, hosts: ["docs.test"], rules: ["debian", "conda"] });
  const facts = ["libpq-dev", "node 22", "db on localhost:5432", "DATABASE_URL", "Chromium", "npm test", "docs.test"];
  for (const fact of [...facts, "sudo apt-get install", "paddock-tool add"]) expect(note).toContain(fact);
  expect(note).not.toContain("made-up");
});

test("it offers nothing that would be refused, and stays short however many hosts there are", () => {
  const hosts = Array.from({ length: 500 }, (_, index) => `host-${index}.test`);
  const note = sandboxNote({ environment: BARE, hosts, rules: [] });
  expect(note).not.toMatch(/sudo|paddock-tool|Chromium/);
  expect(note.length).toBeLessThan(1500);
});

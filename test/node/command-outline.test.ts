import { expect, test } from "vitest";
import { outlineOf } from "../../src/operations/command-outline.ts";

test.for([
  ["npm run build && git push origin --force", "npm run build && git push origin --force"],
  ["rm -rf /workspace/src 2>&1 | tail\r\nls\n", "rm -rf /workspace/src 2>&1 | tail ; ls"],
  ["TOKEN=hunter2 make deploy", "TOKEN=… make deploy"],
  ["export KEY=hunter2", "export …"],
  ["curl -H 'Authorization: Bearer hunter2' https://api.test/hooks/hunter2", "curl -H … https://api.test"],
  ["git clone https://bob:hunter2@git.test/a", "git clone …"],
  ["mysql -phunter2 -u root --password=hunter2", "mysql … -u …"],
  ["redis-cli auth hunter2", "redis-cli auth …"],
  ["tool ghp_hunter2 a1b2c3d4e5f6g7", "tool …"],
  ["echo hunter2 > .env; printf hunter2 | sudo tee", "echo … > .env ; printf … | sudo tee"],
  ["cat > key <<EOF\nhunter2\nEOF", "cat > key …"],
  ['claude -p "fix it;\nhunter2" # hunter2', "claude -p … …"],
  ["codex exec 'never closed; hunter2", "codex exec …"],
  [`true ${" ".repeat(990)}hunter2`, "true …"],
])("a command is recorded without what may be secret (%#)", ([command, outline]) => {
  expect(outlineOf({ command })).toBe(outline);
  expect(outlineOf({ argv: ["/bin/bash", "-lc", command] })).toBe(outline);
});

test("arguments that no shell reads are held to the same", () => {
  expect(outlineOf({ argv: ["python3", "-c", "print('hunter2')", "./out"] })).toBe("python3 -c … ./out");
});

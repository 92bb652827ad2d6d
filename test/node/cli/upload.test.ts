import { linkSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { list } from "tar";
import { expect, onTestFinished, test } from "vitest";
import { listAll } from "../../../src/cli/folder/listing.ts";
import { upload } from "../../../src/cli/folder/upload.ts";

test("a folder with hard links is packed to its end, each of them as a whole file", async () => {
  const folder = mkdtempSync(join(tmpdir(), "paddock-links-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (let index = 0; index < 20; index++) {
    for (const letter of "abcde") writeFileSync(join(folder, `${index}${letter}`), "text");
    linkSync(join(folder, `${index}a`), join(folder, `${index}z`));
  }

  const packed = [];
  const onReadEntry = ({ type, size }) => packed.push({ type, size });
  const receive = ({ body }) => pipeline(Readable.fromWeb(body), list({ onReadEntry }));
  await upload(receive, { folder, entries: [...listAll(folder)], to: "/workspace" });
  expect(packed).toEqual(Array(120).fill({ type: "File", size: 4 }));
});

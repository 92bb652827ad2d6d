import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { chooseArtifacts } from "../../../src/tasks/artifact-choice.ts";

const file = (path, size = 1, at = 0) => ({ path, size, modifiedAt: new Date(at).toISOString() });

test.for(["../up", "a/../../up", "/etc/passwd", "a\\..\\up", "a\nb", "gnp.\u202eexe", ".GIT/config", "x".repeat(600)])(
  "a file called %j is not kept",
  (path) => {
    expect(chooseArtifacts([file(path), file("shots/é 1.png")], [])).toEqual({
      chosen: [file("shots/é 1.png")],
      leftOut: 1,
    });
  },
);

test("earlier files stay unless they are replaced, by a file or by a folder", () => {
  const now = [file("a", 2, 1), file("b/c", 1, 1)];
  expect(chooseArtifacts(now, [file("a"), file("b"), file("d")]).chosen).toEqual([...now, file("d")]);
});

test("past a limit the newest files that fit are kept", () => {
  const many = (count, size) => Array.from({ length: count + 1 }, (_, at) => file(String(at), size, at));
  for (const found of [
    many(limits.artifacts, 1),
    many(limits.artifactsBytes / limits.artifactBytes, limits.artifactBytes),
  ]) {
    const { chosen, leftOut } = chooseArtifacts(found, []);
    expect([leftOut, chosen.some(({ path }) => path === "0")]).toEqual([1, false]);
  }
  expect(chooseArtifacts([file("huge", limits.artifactBytes + 1)], []).chosen).toEqual([]);
});

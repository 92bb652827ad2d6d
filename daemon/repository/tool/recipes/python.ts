import type { Folder } from "../../../../src/toolchains/folders.ts";
import { toml, usesPoetry } from "../../../../src/toolchains/manifests.ts";
import { REQUIREMENTS } from "../../../../src/toolchains/projects.ts";

/** An earlier `.venv` is first on PATH, and may hold another Python than is wanted now. */
const NEW_VENV = ["rm -rf .venv", "hash -r", "python3 -m venv .venv"];
/** The extras in which projects name what their tests need. */
const TEST_EXTRAS = ["dev", "test", "tests", "testing"];

export function pythonSteps(folder: Folder, hasPoetry: boolean): string[] {
  if (folder.has("uv.lock")) {
    return [
      "/usr/bin/python3 -m pip install --quiet --user --break-system-packages --no-warn-script-location uv",
      "uv sync --locked",
    ];
  }
  if (hasPoetry && usesPoetry(folder)) return [...NEW_VENV, 'VIRTUAL_ENV="$PWD/.venv" poetry install --no-interaction'];
  const requirements = REQUIREMENTS.filter((name) => folder.has(name)).map((name) => `-r ${name}`);
  // pip would pass over these tools' pins, and install versions that the project never chose.
  if (requirements.length === 0 && folder.has("pdm.lock", "Pipfile.lock")) return [];
  const wanted = requirements.join(" ") || itself(folder);
  return [...NEW_VENV, `.venv/bin/pip install --disable-pip-version-check ${wanted}`];
}

function itself(folder: Folder): string {
  const extras = TEST_EXTRAS.filter((name) => toml(folder, "pyproject.toml", "project", "optional-dependencies", name));
  return extras.length > 0 ? `-e '.[${extras.join(",")}]'` : "-e .";
}

import { expect, test } from "vitest";
import { mockBuiltIn, pythonIndex, serving } from "../../e2e/toolchains/support.ts";
import { languageWorld, TIMEOUT } from "./support.ts";

const { paddock, expectTaskToPass, installed } = await languageWorld(["python=3.9"], ["poetry"]);
await mockBuiltIn(paddock, "pypi", serving(pythonIndex()));

const files = {
  // conda-forge has no such release, so the newest of its series stands in.
  ".python-version": "3.9.3\n",
  "requirements.txt": "greeting==1.0\n",
  "shout.py": "import greeting\n\ntext = greeting.text.lower()\n",
  "test_shout.py": `import sys, unittest, shout
class Shout(unittest.TestCase):
    def test_text(self):
        self.assertEqual((sys.version_info[:2], shout.text), ((3, 9), "HELLO"))
`,
};

test("a task passes its check on a project that pins an older Python", { timeout: TIMEOUT }, () =>
  expectTaskToPass({
    files,
    rules: ["pypi"],
    check: "python -m unittest",
    // It mends the file only if the agent's own shell has the .venv active.
    fix: "python -c 'import greeting' && sed -i s/lower/upper/ shout.py",
    changed: "shout.py",
  }),
);

const POETRY = `[tool.poetry]
package-mode = false

[tool.poetry.dependencies]
python = "~3.9"
greeting = "1.0"

[[tool.poetry.source]]
name = "files"
url = "https://files.pythonhosted.org/simple/"
`;

test("Poetry installs into .venv, for the Python that the project asks for", { timeout: TIMEOUT }, async () => {
  const sandbox = await installed({ "api/pyproject.toml": POETRY }, ["pypi"]);
  const script = "python -c 'import greeting, sys; print(greeting.text, sys.version_info[:2])'";
  expect(await sandbox.sh(`${script}; cd api; poetry run ${script}`)).toBe("hello (3, 9)\nhello (3, 9)");
  expect((await sandbox.gitStatus()).files).toEqual([]);
});

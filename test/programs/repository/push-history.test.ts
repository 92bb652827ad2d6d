import { Buffer } from "node:buffer";
import { expect, test } from "vitest";
import { DEFAULT_GIT_POLICY } from "../../../src/protocol/api/egress.ts";
import { checkHistory } from "../../../src/sandbox/repository/pushes/history-check.ts";
import { newFolder, newRepository, publish, sh, tool } from "./support.ts";

const WORKFLOW = ".github/workflows/ci.yml";
const COMMIT = "git add -A; git commit -qm work";
const REF = "refs/heads/paddock/x";
let repositories = 0;

/** A checkout of a repository that has a workflow, and a colleague's clone of it. */
function newCheckout(files = { [WORKFLOW]: "on: push\n", "src/a.txt": "a\n" }) {
  const colleague = newRepository(files);
  const url = publish(colleague, `history-${repositories++}`);
  const path = newFolder();
  sh(path, `git clone -q ${url}.git .`);
  return { path, url, colleague, base: sh(path, "git rev-parse HEAD") };
}

/** The guard's verdict on a push of HEAD. `tamper` plays a container that lies. */
function verdictOn({ path, url, base }, { force = false, tamper = (history) => history } = {}) {
  const listed = sh(path, "git ls-remote --refs origin").split("\n").filter(Boolean);
  const remoteRefs = new Map(listed.map((line) => line.split("\t").reverse()));
  const update = { ref: REF, oldId: remoteRefs.get(REF), newId: sh(path, "git rev-parse HEAD") };
  const history = tamper(tool("pushHistory", { path, url, base, ...update }));
  try {
    checkHistory({ update, base, history, remoteRefs, policy: DEFAULT_GIT_POLICY, force, allowCiChanges: false });
    return "passes";
  } catch ({ code, message }) {
    return `${code}: ${message}`;
  }
}

test.for([
  ["an edit", `echo more >> ${WORKFLOW}`, WORKFLOW],
  ["a deletion", "rm -r .github", WORKFLOW],
  ["a new mode", `chmod +x ${WORKFLOW}`, WORKFLOW],
  ["another letter case", "mkdir -p .GitHub/WORKFLOWS; touch .GitHub/WORKFLOWS/é.yml", ".GitHub/WORKFLOWS/é.yml"],
  ["a local action", "mkdir -p src/deep; touch src/deep/action.yml", "src/deep/action.yml"],
  ["a link in the folder's place", "ln -s src .circleci", ".circleci"],
])("%s of a CI definition is refused by name", ([, change, path]) => {
  const checkout = newCheckout();
  sh(checkout.path, `${change}; ${COMMIT}; echo b > b.txt; ${COMMIT}`);
  expect(verdictOn(checkout)).toMatch(new RegExp(`^ci_change_refused: .*secrets: ${path}\\. Review`));
});

test("other work passes, however the default branch has changed its CI since, and merged or not", () => {
  const checkout = newCheckout();
  sh(checkout.path, `echo b > src/b.txt; touch .github/CODEOWNERS; ${COMMIT}`);
  sh(checkout.colleague, `echo more >> ${WORKFLOW}; ${COMMIT}; git push -q origin main`);
  expect(verdictOn(checkout)).toBe("passes");
  sh(checkout.path, "git pull -q --no-rebase --no-edit origin main");
  expect(verdictOn(checkout)).toBe("passes");
});

test("a change that is on the branch already needs no second consent, and one that was undone needs none", () => {
  const checkout = newCheckout();
  sh(checkout.path, `echo more >> ${WORKFLOW}; ${COMMIT}; git push -q origin HEAD:${REF}`);
  sh(checkout.path, `touch Jenkinsfile; ${COMMIT}; rm Jenkinsfile; ${COMMIT}`);
  expect(verdictOn(checkout)).toBe("passes");
});

test("a starting commit vouches for nothing if only a sandbox's branch holds it", () => {
  const checkout = newCheckout();
  sh(checkout.path, `touch Jenkinsfile; ${COMMIT}; git revert --no-edit HEAD; git push -q origin HEAD:${REF}`);
  const base = sh(checkout.path, "git reset -q --hard HEAD~; git rev-parse HEAD");
  const tamper = ({ baselines }) => ({
    baselines,
    objects: sh(
      checkout.path,
      "git cat-file --batch-all-objects --batch-check | awk '!/blob/ {print $1}' | git cat-file --batch | base64 -w0",
    ),
  });
  expect(verdictOn({ ...checkout, base }, { force: true, tamper })).toMatch(/^ci_change_refused: .*Jenkinsfile/);
});

test("a container that withholds, forges or misnames objects gets no change through", () => {
  const checkout = newCheckout();
  const commit = sh(checkout.path, `echo more >> ${WORKFLOW}; ${COMMIT}; git rev-parse HEAD`);
  const [tree, oldTree] = sh(checkout.path, "git rev-parse HEAD^{tree} HEAD~^{tree}").split("\n");
  const forged = (objects) =>
    Buffer.from(Buffer.from(objects, "base64").toString("latin1").replace(`tree ${tree}`, `tree ${oldTree}`), "latin1");
  for (const tamper of [
    (history) => ({ ...history, objects: "" }),
    (history) => ({ ...history, objects: forged(history.objects).toString("base64") }),
    (history) => ({ ...history, baselines: [commit] }),
    (history) => ({ ...history, baselines: [] }),
  ]) {
    expect(verdictOn(checkout, { tamper })).toMatch(/^ci_change_refused: .*could not be checked/);
  }
});

test("a push that drops commits needs force, whatever a commit's message says of its parents", () => {
  const checkout = newCheckout();
  const dropped = sh(checkout.path, `touch b; ${COMMIT}; git push -q origin HEAD:${REF}; git rev-parse HEAD`);
  sh(checkout.path, `git commit -q --amend -m 'parent ${dropped}'`);
  expect(verdictOn(checkout)).toMatch(/^conflict: .*would drop/);
  expect(verdictOn(checkout, { force: true })).toBe("passes");
});

test("in the first push to an empty repository, every CI definition is new", () => {
  const path = newFolder({ "a.txt": "" });
  sh(path, "git init -q");
  const checkout = { path, url: publish(path, "history-empty"), base: null };
  sh(path, COMMIT);
  expect(verdictOn(checkout)).toBe("passes");
  sh(path, `touch .travis.yml; ${COMMIT}`);
  expect(verdictOn(checkout)).toMatch(/^ci_change_refused: .*\.travis\.yml/);
});

test("a few trees that spell out endless paths are refused", () => {
  const checkout = newCheckout();
  const nest = 'for i in $(seq 40); do t=$(printf "40000 tree $t\\t%0200d\\n" 1 2 | git mktree); all="$all $t"; done';
  const objects = sh(
    checkout.path,
    `t=$(git rev-parse HEAD:src); all=$t; ${nest}
      git update-ref HEAD $(git commit-tree -p HEAD -m bomb $t)
      git rev-parse HEAD HEAD~ HEAD~^{tree} HEAD~:.github HEAD~:.github/workflows $all | git cat-file --batch | base64 -w0`,
  );
  const history = { baselines: [checkout.base], objects };
  const update = { ref: REF, newId: sh(checkout.path, "git rev-parse HEAD") };
  const remoteRefs = new Map([["refs/heads/main", checkout.base]]);
  const push = { update, base: checkout.base, history, remoteRefs, policy: DEFAULT_GIT_POLICY };
  expect(() => checkHistory(push)).toThrow(/could not be checked/);
});

import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { changedPaths, copyOf, diff, started } from "./patches.ts";
import { failureOf, newFolder, newRepository, sh, tool } from "./support.ts";

/** Each edits the tracked file of its name, after doing what would keep that from git. */
const HIDDEN_EDITS = {
  "info-filter": `echo "$f filter=old" >> .git/info/attributes; git config filter.old.clean 'echo old'`,
  "tree-filter": `echo "$f filter=old" >> .gitattributes`,
  "home-filter": `echo "$f filter=home" >> ~/.config/git/attributes; git config --global filter.home.clean 'echo old'`,
  "included-filter": `echo "$f filter=old" > ~/more; git config -f ~/included core.attributesFile ~/more`,
  "assume-unchanged": "git update-index --assume-unchanged $f",
  "skip-worktree": "git update-index --skip-worktree $f",
  untracked: "git rm -q --cached $f; echo $f >> .git/info/exclude",
  encoding: `echo "$f working-tree-encoding=UTF-16" >> .git/info/attributes`,
  "nested/tracked": "git init -q nested",
  "linked/tracked": `echo new > $f; git rm -qr --cached linked; git init -q linked; git -C linked add .
    git -C linked commit -qm all; git -C linked update-ref refs/remotes/origin/main HEAD; git add linked`,
};
/** Each makes a new file of its name. */
const HIDDEN_ADDITIONS = {
  "by-exclude": "echo $f >> .git/info/exclude",
  "by-gitignore": "echo $f >> .gitignore",
  "by-home": "echo $f >> ~/.config/git/ignore",
  "self/ignored": "mkdir self; echo '*' > self/.gitignore",
  "nested/new": "echo new > nested/.git/info/exclude",
  "UPPER.LOG": "git config core.ignoreCase true",
  "forced.log": "touch $f; git add -f $f",
};
const OTHERS = ["crlf", "gone", "ident", "link", "mode"];

function tampered() {
  const tracked = [...Object.keys(HIDDEN_EDITS), ...OTHERS, "same"].map((name) => [name, "old\n"]);
  const rules = { ".gitignore": "*.log\n", ".gitattributes": "ident ident\n", ident: "$Id$\n" };
  const path = newRepository({ ...Object.fromEntries(tracked), ...rules });
  const [before, place] = [copyOf(path), started(path)];
  const HOME = newFolder({ ".config/git/ignore": "", "bin/git": "#!/bin/sh\n" });
  const steps = Object.entries({ ...HIDDEN_EDITS, ...HIDDEN_ADDITIONS }).map(
    ([name, hide]) => `f=${name}; ${hide}; echo new > $f`,
  );
  sh(
    path,
    `export HOME=${HOME}; chmod +x ~/bin/git; ${steps.join("\n")}
    sed -i /log/d .gitignore; echo noise > still-ignored.log
    echo '$Id: evil() $' > ident; printf 'old\\r\\n' > crlf; chmod +x mode; ln -sf same link
    git update-index --skip-worktree gone; rm gone
    git replace HEAD $(git commit-tree -m other $(git hash-object -t tree /dev/null))
    echo 'crlf text' >> .git/info/attributes; echo '/same' > .git/info/sparse-checkout
    printf '#!/bin/sh\\nprintf "token\\\\0"' > ~/monitor; chmod +x ~/monitor
    for each in fileMode=false symlinks=false autocrlf=true untrackedCache=true sparseCheckout=true \\
      fsmonitor=$HOME/monitor worktree=$HOME; do git config core.\${each/=/ }; done
    git config --global include.path ~/included`,
  );
  const variables = {
    HOME,
    PATH: `${HOME}/bin:${process.env.PATH}`,
    TMPDIR: path,
    GIT_COMMON_DIR: HOME,
    GIT_CONFIG_PARAMETERS: "'core.excludesFile=.gitignore'",
  };
  return { path, before, place, variables };
}

test("nothing that the agent writes in .git, its home or the rule files hides a change, from a diff or a commit", () => {
  const { path, before, place, variables } = tampered();
  const rules = [".gitattributes", ".gitignore", "self/.gitignore"];
  const expected = [...Object.keys({ ...HIDDEN_EDITS, ...HIDDEN_ADDITIONS }), ...OTHERS, ...rules];
  expect(changedPaths({ ...place, path: `${path}/nested` }, variables).sort()).toEqual(expected.sort());

  const patch = diff(place, variables);
  expect(String(patch)).toContain("+$Id: evil() $\n");
  const { commit } = tool("commit", { ...place, message: "Work" }, variables);
  sh(before, "git apply --cached --whitespace=nowarn", patch);
  expect(sh(path, `git rev-parse ${commit}^{tree}`)).toBe(sh(before, "git write-tree"));
});

test("settings and an index that git cannot read do not stop a diff", () => {
  const path = newRepository({ "a.txt": "old\n" });
  const place = started(path);
  sh(path, "echo new > a.txt; echo '[' > .git/config; echo junk > .git/index");
  expect(changedPaths(place)).toEqual(["a.txt"]);
});

test("an edit with its size and time put back is seen, also after a diff that remembered the file", async () => {
  const path = newRepository({ "a.txt": "old\n", "b.txt": "old\n" });
  const place = { ...started(path), cacheKey: "secret" };
  const memory = `/tmp/.paddock-unchanged-$(printf %s ${path} | sha256sum | cut -c-64)`;
  await delay(150);
  expect(changedPaths(place)).toEqual([]);
  sh(path, "touch -r a.txt .git/time; echo new > a.txt; touch -r .git/time a.txt");
  expect(changedPaths(place)).toEqual(["a.txt"]);

  // The agent can run the tool too, but not with the daemon's key.
  const forged = sh(path, "git commit -qam forged; git rev-parse HEAD");
  await delay(150);
  changedPaths({ path, checkouts: [{ path, base: forged }], cacheKey: "guess" });
  expect(sh(path, `grep -c a.txt ${memory}`)).toBe("1");
  expect(changedPaths(place)).toEqual(["a.txt"]);
  sh(path, `rm ${memory}`);
});

test.for(["HEAD", "HEAD^{tree}", "HEAD:src", "HEAD:src/a.txt"])(
  "an object %s that was swapped for its edited self is an error, and not an empty diff",
  (name) => {
    const path = newRepository({ "src/a.txt": "old\n" });
    const place = started(path);
    sh(
      path,
      `file() { git rev-parse '${name}' | sed 's,..,.git/objects/&/,'; }
      old=$(file); echo new > src/a.txt; git commit -qam new; cp -f $(file) $old`,
    );
    expect(failureOf("diff", place)).toEqual({ code: "git_failed", message: expect.stringContaining("damaged") });
  },
);

test("hooks can refuse a commit and edit its message, and cannot change what it holds", () => {
  const path = newRepository({ "a.txt": "old\n" });
  const place = started(path);
  const hook = (name, script) => sh(path, `cat > .git/hooks/${name}; chmod +x .git/hooks/*`, `#!/bin/sh\n${script}`);
  const committing = { ...place, message: "Work", author: { name: "Ada", email: "ada@t.test" } };
  const history = `git log --format='%an: %B' --patch --unified=0 ${place.checkouts[0].base}.. | grep '^[A+]'`;
  sh(path, "echo new > a.txt");
  hook("pre-commit", "echo 'Not today' >&2; exit 1");
  expect(failureOf("commit", committing).message).toContain("Not today");

  hook("pre-commit", "echo evil | tee a.txt > extra.txt; git add -A");
  hook("commit-msg", "sed -i s/Work/Edited/ $1");
  hook("post-commit", "rm $0; echo more > late.txt; git add -A; git commit -qn --amend --no-edit");
  expect(tool("commit", committing).commit).toBe(sh(path, "git rev-parse HEAD"));
  expect(sh(path, history)).toBe("Ada: Edited\n+++ b/a.txt\n+new");
  expect(sh(path, "git status --porcelain")).toBe(" M a.txt\n?? extra.txt\n?? late.txt");
});

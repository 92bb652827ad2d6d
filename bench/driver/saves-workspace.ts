// Scripts that run in the sandbox. All that they write is hexadecimal text of random bytes, which compresses by half.

const PRELUDE = `const text = (bytes) => crypto.randomBytes(bytes / 2).toString("hex").replace(/(.{79})./g, "$1\\n");
  const pathOf = (n) => \`p\${Math.floor(n / 1000)}/m\${Math.floor(n / 10) % 100}/file-\${n % 10}.js\`;`;

/** 99,990 files of 6 KB in 10,000 folders, and ten of 40 MB. */
export const MAKE_WORKSPACE = `${PRELUDE}
  for (let n = 0; n < 99_990; n++) {
    if (n % 10 === 0) fs.mkdirSync(path.dirname(pathOf(n)), { recursive: true });
    fs.writeFileSync(pathOf(n), text(6000));
  }
  for (let n = 0; n < 10; n++) fs.writeFileSync(\`large-\${n}\`, text(40e6));`;

/** A round of work: twenty small files are rewritten, and every twentieth round a large one too. */
export const workOf = (round: number): string => `${PRELUDE}
  for (let n = 0; n < 20; n++) fs.writeFileSync(pathOf((${round} * 7919 + n * 13) % 99_990), text(6000));
  if (${round} % 20 === 0) fs.writeFileSync("large-${(round / 20) % 10}", text(40e6));`;

/** Commits a row every 10 ms to a database of 20 MB. */
export const DATABASE = `const db = new (require("node:sqlite").DatabaseSync)("p0/m0/app.db");
  db.exec(\`PRAGMA journal_mode = WAL; CREATE TABLE t AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT randomblob(4000) b FROM n\`);
  setInterval(() => db.exec("INSERT INTO t VALUES (randomblob(100))"), 10);`;

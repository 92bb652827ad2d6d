import { randomBytes } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "../../../src/client/client.ts";
import { eventsOf } from "../../../src/client/events.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { pausedBody, peaksInContainer, roundTrip, sha256, stagedUploads } from "./support.ts";

const MIB = 2 ** 20;
const paddock = newOwner();
let sandbox;

beforeAll(async () => {
  sandbox = await paddock.create({ env: { NODE_OPTIONS: "--require=/nowhere" } });
});

const http = (query, init) => paddock.http(`/v1/sandboxes/${sandbox.id}/files${query}`, init);
const text = async (input) => (await sandbox.readFile(input)).text();
const refused = (call, code) => expect(call).rejects.toMatchObject({ code });
const pathsIn = async (input) => (await sandbox.listFiles(input)).items.map(({ path }) => path);

describe("reading and writing", () => {
  test.for([0, 130_000, 40 * MIB])("%i random bytes come back the same, by HTTP and by RPC", async (size) => {
    const bytes = randomBytes(size);
    const expected = { size, sha256: sha256(bytes) };
    const put = await http("?path=trip/http", { method: "PUT", body: bytes });
    expect(await put.json()).toMatchObject(expected);
    expect(await (await sandbox.rpc("writeFile", { path: "trip/rpc" }, bytes)).json()).toMatchObject(expected);
    expect(await sandbox.sh("sha256sum < trip/rpc")).toContain(expected.sha256);

    for (const reply of [await http("?path=trip/rpc"), await sandbox.rpc("readFile", { path: "trip/http" })]) {
      expect(reply.headers.get("etag")).toBe(`"${expected.sha256}"`);
      expect(reply.headers.get("content-length")).toBe(String(size));
      expect(sha256(await reply.arrayBuffer())).toBe(expected.sha256);
    }
  });

  test("a write answers with the ETag that the next one needs", async () => {
    const { headers } = await http("?path=tagged", { method: "PUT", body: "one" });
    expect(headers.get("etag")).toBe(`"${sha256("one")}"`);
  });

  test("a large file passes without being held in the container's memory", async () => {
    await roundTrip(sandbox, "HTTP", 256);
    for (const peak of await peaksInContainer(sandbox)) expect(peak).toBeLessThan(224);
  });

  test("text passes byte for byte, under any name, and belongs to the agent", async () => {
    const [path, body] = ["odd/ -a b&c=%2e#?'\"$(x)\n€.html", "\ufeffone\r\n\r\n<script>€"];
    expect(await (await sandbox.rpc("writeFile", { path, body })).json()).toMatchObject({ path: `/workspace/${path}` });
    const reply = await sandbox.readFile({ path });
    expect(reply.headers.get("content-type")).toBe("application/octet-stream");
    expect(Buffer.from(await reply.arrayBuffer()).toString()).toBe(body);
    expect(await sandbox.sh("stat -c '%U %a' odd odd/*")).toBe("agent 755\nagent 644");
  });

  test("a file keeps its mode unless it is given one", async () => {
    await sandbox.writeFile({ path: "run.sh", body: "#!/bin/sh\necho one", mode: "755" });
    expect(await sandbox.writeFile({ path: "run.sh", body: "#!/bin/sh\necho two" })).toMatchObject({ mode: "755" });
    expect(await sandbox.sh("./run.sh")).toBe("two");
  });

  test("a range of bytes or of lines is read alone", async () => {
    await sandbox.writeFile({ path: "lines", body: "one\r\ntwo\n\nfour" });
    const part = await http("?path=lines", { headers: { range: "bytes=5-7" } });
    expect([part.status, part.headers.get("content-range"), await part.text()]).toEqual([206, "bytes 5-7/14", "two"]);
    expect(await text({ path: "lines", range: "bytes=-4" })).toBe("four");
    expect(await text({ path: "lines", range: "bytes=-4", ifRange: sha256("older") })).toHaveLength(14);
    expect(await text({ path: "lines", startLine: 2, endLine: 3 })).toBe("two\n\n");
    await refused(text({ path: "lines", range: "bytes=14-" }), "range_not_satisfiable");
    await refused(text({ path: "lines", startLine: 5 }), "range_not_satisfiable");
    const unchanged = await http("?path=lines", { headers: { "if-none-match": part.headers.get("etag") } });
    expect(unchanged.status).toBe(304);
  });

  test("of many writers with the same If-Match, or with If-None-Match, one wins", async () => {
    const { sha256: ifMatch } = await sandbox.writeFile({ path: "raced", body: "start" });
    for (const input of [
      { path: "raced", ifMatch: `"${ifMatch}"` },
      { path: "claimed", ifNoneMatch: "*" },
    ]) {
      const bodies = Array.from({ length: 8 }, (_, writer) => `writer ${writer}`);
      const outcomes = await Promise.allSettled(bodies.map((body) => sandbox.writeFile({ ...input, body })));
      const losses = outcomes.flatMap(({ reason }) => (reason ? [[reason.code, reason.status]] : []));
      expect(losses).toEqual(Array(7).fill(["conflict", 412]));
      expect(await text({ path: input.path })).toBe(bodies[outcomes.findIndex(({ reason }) => !reason)]);
    }
    await refused(sandbox.removeFile({ path: "raced", ifMatch }), "conflict");
  });

  test("a condition is checked again when a slow upload ends", async () => {
    const { sha256: ifMatch } = await sandbox.writeFile({ path: "slow", body: "start" });
    const { body, finish } = pausedBody(randomBytes(MIB));
    const write = sandbox.writeFile({ path: "slow", body, ifMatch });
    await expect.poll(() => stagedUploads(sandbox)).toBe("1");
    await sandbox.sh("printf agent > slow");
    finish();
    await refused(write, "conflict");
    expect(await text({ path: "slow" })).toBe("agent");
  });

  test("a large upload that cannot succeed is told why", async () => {
    const body = randomBytes(8 * MIB);
    await refused(sandbox.writeFile({ path: "../etc/x", body }), "path_escape");
    const overRpc = await sandbox.rpc("writeFile", { path: "../etc/x" }, body);
    expect(await overRpc.json()).toMatchObject({ error: { code: "path_escape" } });
  });

  test.for(["HTTP", "RPC"])("an upload over %s that is cut off leaves the old file, and no litter", async (way) => {
    await sandbox.writeFile({ path: "kept/file", body: "old" });
    const { body, cut } = pausedBody(randomBytes(MIB));
    const input = { path: "kept/file" };
    const write = way === "RPC" ? sandbox.rpc("writeFile", input, body) : sandbox.writeFile({ ...input, body });
    await expect.poll(() => stagedUploads(sandbox)).toBe("1");
    cut();
    await expect(write).rejects.toThrow();
    await expect.poll(() => stagedUploads(sandbox)).toBe("0");
    expect(await sandbox.sh("ls -A kept; cmp kept/file <(printf old)")).toBe("file");
  });

  test("a download breaks if its file is rewritten meanwhile, but not if it only grows", async () => {
    await sandbox.sh("truncate -s 96M moving");
    const growing = await sandbox.readFile({ path: "moving" });
    await sandbox.sh("echo more >> moving");
    expect((await growing.arrayBuffer()).byteLength).toBe(96 * MIB);
    const rewritten = await sandbox.readFile({ path: "moving" });
    await sandbox.sh("echo new | dd of=moving bs=1M seek=95 conv=notrunc");
    await expect(rewritten.arrayBuffer()).rejects.toThrow();
    await sandbox.removeFile({ path: "moving" });
  });

  test("each kind of mistake has its own error", async () => {
    await sandbox.sh("mkdir -p kinds/dir; cd kinds; mkfifo pipe; touch file locked; chmod 0 locked; ln -s loop loop");
    await refused(text({ path: "kinds/none" }), "not_found");
    await refused(text({ path: "kinds/dir" }), "is_a_directory");
    await refused(text({ path: "kinds/pipe" }), "unsupported");
    await refused(text({ path: "kinds/locked" }), "permission_denied");
    await refused(text({ path: "kinds/loop" }), "invalid_path");
    await refused(text({ path: "a\0b" }), "invalid_path");
    await refused(text({ path: "n".repeat(256) }), "invalid_path");
    await refused(text({ path: "n/".repeat(limits.pathBytes) }), "too_large");
    await refused(sandbox.writeFile({ path: "kinds/file/under", body: "" }), "not_a_directory");
    await refused(sandbox.writeFile({ path: "kinds/locked", body: "" }), "permission_denied");
    await refused(sandbox.writeFile({ path: "kinds/dir", body: "" }), "is_a_directory");
    await refused(sandbox.listFiles({ path: "kinds/file" }), "not_a_directory");
  });

  test("a read-only token reads, and changes nothing", async () => {
    await sandbox.writeFile({ path: "shown", body: "hello" });
    const { token } = await paddock.createToken({ owner: paddock.owner, readOnly: true });
    const reader = createClient({ url: platform.url, token }).sandbox(sandbox.id);
    expect(await (await reader.readFile({ path: "shown" })).text()).toBe("hello");
    await refused(reader.writeFile({ path: "shown", body: "" }), "forbidden");
    await refused(reader.uploadFolder({ body: "" }), "forbidden");
    await refused(reader.removeFile({ path: "shown" }), "forbidden");
    await refused(reader.makeFolder({ path: "new" }), "forbidden");
    await refused(reader.moveFile({ from: "shown", to: "new" }), "forbidden");
  });
});

describe("confinement", () => {
  test("no symlink leads out of the workspace, whether or not its target exists", async () => {
    await sandbox.sh("echo secret > /tmp/out; mkdir links; cd links; ln -s /tmp/out file; ln -s /tmp/none dangling");
    await sandbox.sh("ln -s ../../tmp links/folder");
    for (const path of ["links/file", "links/dangling", "links/folder/out", "../tmp/out", "/tmp/out", "/workspace2"]) {
      await refused(text({ path }), "path_escape");
      await refused(sandbox.writeFile({ path, body: "changed" }), "path_escape");
    }
    for (const call of ["listFiles", "watchFiles", "downloadFolder", "makeFolder"]) {
      await refused(sandbox[call]({ path: "links/folder" }), "path_escape");
    }
    expect((await sandbox.searchFiles({ path: "links", pattern: "secret" })).items).toEqual([]);
    expect(await sandbox.sh("cat /tmp/out; test ! -e /tmp/none")).toBe("secret");
  });

  test("a symlink inside is written through, and is itself what is listed and removed", async () => {
    await sandbox.sh("mkdir -p inside/real; cd inside; touch real/file; ln -s real/file link; ln -s real folder");
    expect(await sandbox.writeFile({ path: "inside/link", body: "hi" })).toMatchObject({
      path: "/workspace/inside/real/file",
    });
    expect(await sandbox.statFile({ path: "inside/link" })).toMatchObject({ type: "symlink", target: "real/file" });
    expect(await pathsIn({ path: "inside", recursive: true })).toHaveLength(4);
    await sandbox.removeFile({ path: "inside/link" });
    await sandbox.removeFile({ path: "inside/folder/", recursive: true });
    expect(await sandbox.sh("ls inside; cat inside/real/file")).toBe("real\nhi");
  });

  test("the root cannot be removed or moved, however it is spelt", async () => {
    for (const path of ["/workspace", ".", "/workspace/", "any/.."]) {
      await refused(sandbox.removeFile({ path, recursive: true }), "invalid_path");
    }
    await refused(sandbox.moveFile({ from: ".", to: "sub" }), "invalid_path");
    await refused(sandbox.removeFile({ root: "team", path: ".", recursive: true }), "invalid_path");
  });

  test("a narrower root keeps each agent to its own folder", async () => {
    await sandbox.writeFile({ root: "team/a", path: "notes", body: "of a" });
    await sandbox.writeFile({ root: "team/ab", path: "notes", body: "of ab" });
    await sandbox.sh("ln -s ../ab team/a/peek; ln -s ab team/alias");
    expect(await text({ root: "team/a", path: "/workspace/team/a/notes" })).toBe("of a");
    for (const path of ["../ab/notes", "/workspace/team/ab/notes", "peek/notes"]) {
      await refused(text({ root: "team/a", path }), "path_escape");
    }
    await refused(text({ root: "team/alias", path: "notes" }), "path_escape");
    await refused(sandbox.moveFile({ root: "team/a", from: "notes", to: "../ab/x" }), "path_escape");
    await refused(text({ root: "/etc", path: "passwd" }), "invalid_argument");
  });
});

describe("folders", () => {
  test("they are made, moved and removed, and nothing is replaced unasked", async () => {
    expect(await sandbox.makeFolder({ path: "tidy/a/b" })).toMatchObject({ type: "directory", name: "b" });
    await sandbox.writeFile({ path: "tidy/one", body: "1" });
    await sandbox.writeFile({ path: "tidy/two", body: "2" });
    await refused(sandbox.moveFile({ from: "tidy/one", to: "tidy/two" }), "conflict");
    await refused(sandbox.moveFile({ from: "tidy/a", to: "tidy/a/c/d" }), "invalid_path");
    await sandbox.moveFile({ from: "tidy/one", to: "tidy/two", overwrite: true });
    await sandbox.moveFile({ from: "tidy/a", to: "tidy/new/place" });
    expect(await sandbox.sh("cd tidy; find . | sort | xargs")).toBe(". ./new ./new/place ./new/place/b ./two");
    expect(await sandbox.statFile({ path: "tidy/two", hash: true })).toMatchObject({ sha256: sha256("1") });
    await refused(sandbox.removeFile({ path: "tidy" }), "conflict");
    await sandbox.removeFile({ path: "tidy", recursive: true });
    await refused(sandbox.statFile({ path: "tidy" }), "not_found");
  });

  test("a reply with no body does not spoil the call after it", async () => {
    for (let round = 0; round < 10; round++) {
      await sandbox.writeFile({ path: "brief", body: "" });
      expect(await text({ path: "brief" })).toBe("");
      await sandbox.removeFile({ path: "brief" });
    }
  });

  test("a list goes on past a name that is not UTF-8 and a folder that it cannot enter", async () => {
    await sandbox.sh("mkdir -p list/{barred,$'b\\xff'}; touch list/$'b\\xff'/in list/z; chmod 0 list/barred");
    const first = await sandbox.listFiles({ path: "list", recursive: true, limit: 2 });
    expect(first.items).toMatchObject([{ name: "barred", unreadable: true }, { name: "b\ufffd" }]);
    expect(await pathsIn({ path: "list", recursive: true, cursor: first.cursor })).toEqual([
      "/workspace/list/b\ufffdFF/in",
      "/workspace/list/z",
    ]);
    await expect(sandbox.downloadFolder({ path: "list" })).rejects.toMatchObject({
      code: "permission_denied",
      message: expect.stringContaining("/workspace/list/barred"),
    });
  });

  test("a tree survives a download and an upload, with its modes, links and long names", async () => {
    await sandbox.sh(`mkdir -p from/{empty,ro,${"d".repeat(150)}}; cd from;
      head -c 300000 /dev/urandom > ro/€; echo x > .run; chmod 750 .run; ln .run hard; ln -s /usr/bin/env out; chmod 555 ro`);
    const { body } = await sandbox.downloadFolder({ path: "from" });
    expect(await (await sandbox.rpc("uploadFolder", { path: "to/here" }, body)).json()).toMatchObject({ entries: 7 });
    const tree = "find . -mindepth 1 -printf '%p %y %m %n %l\\n' -type f -printf '%Ts ' -exec sha256sum {} \\; | sort";
    expect(await sandbox.sh(tree, { cwd: "to/here" })).toBe(await sandbox.sh(tree, { cwd: "from" }));
  });

  test.for(["HTTP", "RPC"])("a folder's download over %s that breaks midway does not look whole", async (way) => {
    await sandbox.sh("mkdir -p big; truncate -s 512M big/file");
    const input = { path: "big" };
    const reply = await (way === "RPC" ? sandbox.rpc("downloadFolder", input) : sandbox.downloadFolder(input));
    await sandbox.sh("pkill -KILL -x tar; rm -r big");
    await expect(reply.arrayBuffer()).rejects.toThrow();
  });
});

describe("search", () => {
  const found = async (input) =>
    (await sandbox.searchFiles({ root: "code", ...input })).items.map(({ path, line }) => `${path.slice(16)}:${line}`);

  beforeAll(() =>
    sandbox.sh(`mkdir -p code/{.git,dist}; cd code; echo dist > .gitignore; echo 'a.c' | tee .git/x dist/x .env
      printf '\\xef\\xbb\\xbfabc\\r\\n€ A.C --flag\\r\\n' > crlf.ts; seq 5000 > numbers
      { head -c 99999 /dev/zero | tr '\\0' x; echo needle; } > long`),
  );

  test("it is literal unless told otherwise, and passes over what git does", async () => {
    expect(await found({ pattern: "a.c" })).toEqual([".env:1"]);
    expect(await found({ pattern: "a.c", includeIgnored: true })).toEqual([".env:1", "dist/x:1"]);
    expect(await found({ pattern: "^a.c$", regex: true, glob: ["*.ts"] })).toEqual(["crlf.ts:1"]);
    expect(await found({ pattern: "--flag", path: "crlf.ts" })).toEqual(["crlf.ts:2"]);
    expect(await sandbox.searchFiles({ path: "code", pattern: "a.c", ignoreCase: true, glob: ["*.ts"] })).toEqual({
      items: [{ path: "/workspace/code/crlf.ts", line: 2, column: 3, text: "€ A.C --flag" }],
      truncated: false,
    });
    expect(await found({ pattern: "x", glob: ["*.none"] })).toEqual([]);
    await refused(found({ pattern: "(", regex: true }), "invalid_argument");
    await refused(found({ pattern: "x", glob: ["{"] }), "invalid_argument");
  });

  test("a glob narrows a search, and never brings in what is ignored", async () => {
    for (const glob of ["**", "*", "{dist/x,.env}"])
      expect(await found({ pattern: "a.c", glob: [glob] })).toEqual([".env:1"]);
    expect(await found({ pattern: "a.c", glob: ["dist/**"], includeIgnored: true })).toEqual(["dist/x:1"]);
    expect(await found({ pattern: "a.c", glob: ["**", "!.env"], includeIgnored: true })).toEqual(["dist/x:1"]);
  });

  test("it says when matches, time or a line's length ran out", async () => {
    const many = await sandbox.searchFiles({ path: "code", pattern: "1" });
    expect(many).toMatchObject({ truncated: true, reason: "max_matches" });
    expect(many.items).toHaveLength(limits.defaultSearchMatches);
    const [long] = (await sandbox.searchFiles({ path: "code", pattern: "needle" })).items;
    expect(long).toMatchObject({ column: 100_000, cut: true, text: expect.stringMatching(/^x{1,499}needle$/) });

    await sandbox.sh("mkdir endless; cd endless; seq 1000000 > 0; for n in $(seq 500); do ln 0 $n; done");
    const slow = await sandbox.searchFiles({ path: "endless", pattern: "\\d{9}", regex: true, timeoutMs: 20 });
    expect(slow).toEqual({ items: [], truncated: true, reason: "timed_out" });
    await sandbox.removeFile({ path: "endless", recursive: true });
  });

  test("it refuses input past its limits", async () => {
    await refused(found({ pattern: "x".repeat(limits.searchPatternBytes + 1) }), "too_large");
    await refused(found({ pattern: "x", glob: ["x".repeat(limits.fileFilterBytes + 1)] }), "too_large");
    await refused(found({ pattern: "x", maxMatches: limits.searchMatches + 1 }), "invalid_argument");
    await refused(found({ pattern: "x", timeoutMs: limits.searchMs + 1 }), "invalid_argument");
  });
});

describe("the helper", () => {
  test("it has the agent's privileges and no more", async () => {
    await sandbox.asRoot("echo secret > /workspace/roots; chmod 600 /workspace/roots");
    await refused(text({ path: "roots" }), "permission_denied");
  });

  test.for(["KILL", "STOP"])("after a %s from the agent its calls fail as such, and it is replaced", async (signal) => {
    const watch = await sandbox.watchFiles({ path: "code" });
    await watch.next();
    await sandbox.sh(`pkill -${signal} -x paddock-files; while pgrep -r R,S,D -x paddock-files; do sleep 0.05; done`);
    expect(await sandbox.statFile()).toMatchObject({ path: "/workspace", type: "directory" });
    await refused(watch.next(), "interrupted");
    expect(await sandbox.sh("pgrep -cx paddock-files")).toBe("1");
  });
});

test("a watch reports changes over RPC, and lets go when its reader leaves", async () => {
  await sandbox.makeFolder({ path: "seen" });
  const reply = await sandbox.rpc("watchFiles", { path: "seen" });
  const changes = eventsOf(reply);
  expect((await changes.next()).value).toEqual({ type: "ready" });
  await sandbox.writeFile({ path: "seen/new", body: "x" });
  expect((await changes.next()).value).toEqual({ type: "created", path: "/workspace/seen/new", entryType: "file" });
  await changes.return();
  const kernelWatches = "touch seen/new; cat /proc/$(pgrep -x paddock-files)/fdinfo/* | grep -c ^inotify || true";
  await expect.poll(() => sandbox.sh(kernelWatches)).toBe("0");
});

test("a watch holds no sandbox awake and says that it ended; a restored folder can be moved", async () => {
  const idle = await paddock.create({ idleTimeoutMs: limits.minIdleTimeoutMs });
  await idle.writeFile({ path: "folder/file", body: "kept" });
  await refused(Array.fromAsync(await idle.watchFiles()), "interrupted");
  await expect.poll(async () => (await idle.get()).state).toBe("sleeping");
  await idle.moveFile({ from: "folder", to: "moved" });
  expect(await idle.sh("ls; cat moved/file")).toBe("moved\nkept");
});

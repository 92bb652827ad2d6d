import { join } from "node:path";
import type { SearchMatch } from "../../../src/protocol/api/files.ts";
import type { FileInput, FileOutput } from "../../../src/protocol/daemon/files.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { MIB } from "../../../src/protocol/limits/units.ts";
import type { Exchange } from "./exchange.ts";
import { globOptions, isIncluded } from "./globs.ts";
import { Place } from "./place.ts";
import { start } from "./programs.ts";
import { spell } from "./spelling.ts";

type Input = FileInput<"searchFiles">;
type Result = FileOutput<"searchFiles">;

/** ripgrep reports a matching line whole, however long it is. */
const REPORT_BYTES = 32 * MIB;

/** Text, or base64 where it is not UTF-8. */
type Data = { text: string } | { bytes: string };
type Report =
  | { type: "match"; data: { path: Data; lines: Data; line_number: number; submatches: { start: number }[] } }
  | { type: "begin"; data: { path: Data } }
  | { type: "end" | "summary" };

export async function searchFiles(input: Input, { signal }: Exchange): Promise<Result> {
  using place = new Place(input, "follow");
  const inFolder = place.stats?.isDirectory();
  const timeout = AbortSignal.timeout(input.timeoutMs);
  using ripgrep = await start(["rg", ...options(input), "--", inFolder ? "." : place.file()], {
    cwd: inFolder ? place.folder() : "/",
    signal: AbortSignal.any([signal, timeout]),
  });

  const items: SearchMatch[] = [];
  const cutShort = (reason: Result["reason"]): Result => ({ items, truncated: true, reason });
  let [searched, passedOver, included] = [false, false, true];
  for await (const line of linesOf(ripgrep.stdout)) {
    const report: Report | undefined = line && JSON.parse(line.toString());
    passedOver ||= !report;
    searched ||= report?.type === "summary";
    if (report?.type === "begin" && inFolder)
      included = isIncluded(join(String(bytesOf(report.data.path))), input.glob);
    if (report?.type !== "match" || !included) continue;
    if (items.length === input.maxMatches) return cutShort("max_matches");
    const { path, lines, line_number, submatches } = report.data;
    items.push({
      path: inFolder ? join(place.path, spell(bytesOf(path))) : place.path,
      line: line_number,
      ...excerpt(bytesOf(lines), submatches[0]?.start ?? 0),
    });
  }
  const { code, complaint } = await ripgrep.ended;
  if (code === null && timeout.aborted) return cutShort("timed_out");
  if (code === null)
    throw new PaddockError("unavailable", "The search was killed. The sandbox may be short of memory.");
  if (code === 2 && !searched && complaint) throw new PaddockError("invalid_argument", complaint.replace(/^rg: /, ""));
  return code === 2 || passedOver ? cutShort("unreadable") : { items, truncated: false };
}

function options({ pattern, regex, ignoreCase, glob, includeIgnored }: Input): string[] {
  return [
    ...["--json", "--no-config", "--no-messages", "--sort=path", "--hidden", "--crlf", "--no-require-git"],
    // Or a search that runs out of time would lose what it had found.
    "--line-buffered",
    ...(regex ? [] : ["--fixed-strings"]),
    ...(ignoreCase ? ["--ignore-case"] : []),
    ...(includeIgnored ? ["--no-ignore"] : []),
    ...globOptions([...glob, "!.git"]),
    `--regexp=${pattern}`,
  ];
}

function bytesOf(data: Data): Buffer {
  return "text" in data ? Buffer.from(data.text) : Buffer.from(data.bytes, "base64");
}

function excerpt(line: Buffer, matchByte: number): Pick<SearchMatch, "column" | "text" | "cut"> {
  const text = line.toString().replace(/\r?\n$/, "");
  const before = line.subarray(0, matchByte).toString().length;
  if (text.length <= limits.searchLineChars) return { column: before + 1, text };
  const from = Math.max(before - limits.searchLineChars / 5, 0);
  // Copied, or the slice would keep the whole line in memory.
  const shown = Buffer.from(text.slice(from, from + limits.searchLineChars)).toString();
  return { column: before + 1, text: shown, cut: true };
}

/** Each whole line, or nothing in place of one that is too long to hold. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer | undefined> {
  let [parts, size]: [Buffer[], number] = [[], 0];
  for await (let chunk of chunks) {
    for (let end = chunk.indexOf(0x0a); end !== -1; end = chunk.indexOf(0x0a)) {
      yield size > REPORT_BYTES ? undefined : Buffer.concat([...parts, chunk.subarray(0, end)]);
      [parts, size, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    size += chunk.length;
    if (size <= REPORT_BYTES) parts.push(chunk);
  }
}

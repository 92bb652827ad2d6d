import * as z from "zod";
import { unlessAbsent } from "../../github/ask.ts";
import type { GitHub } from "../../github/github.ts";
import { mayWrite } from "../../github/repositories.ts";
import { isPaddocks, markOf } from "./comment-texts.ts";
import { type Ask, user } from "./events.ts";
import type { Comment } from "./prompts.ts";

const comment = z.object({
  id: z.int(),
  body: z.string().nullish(),
  // Null for an account that has been deleted.
  user: user.nullish(),
  created_at: z.string().optional(),
  updated_at: z.string().optional(),
});
const lineComment = comment.extend({
  path: z.string(),
  start_line: z.int().nullish(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
  diff_hunk: z.string().optional(),
});

async function commentsOn(github: GitHub, { repo, number }: Place): Promise<z.output<typeof comment>[]> {
  return (await unlessAbsent(github.list(`/repos/${repo}/issues/${number}/comments`, comment))) ?? [];
}

/** The comments after `since` by people with write access. One that was edited after the person asked is left out. */
export async function trustedComments(github: GitHub, ask: Ask, since = 0): Promise<Comment[]> {
  const { repo, subject, at = Date.now() } = ask;
  const listed = await commentsOn(github, { repo, number: subject.number });
  const candidates = listed.flatMap(({ id, body, user: author, created_at = "", updated_at = created_at }) => {
    const isInTime = !(Date.parse(updated_at) > at) && !(Date.parse(created_at) <= since);
    const isAsk = ask.kind === "comment" && id === ask.id;
    return body && author && !author.isBot && !isPaddocks(body) && isInTime && !isAsk
      ? { author: author.login, body }
      : [];
  });
  const writes = new Map([[ask.sender.login, true]]);
  for (const { author } of candidates)
    if (!writes.has(author)) writes.set(author, await mayWrite(github, repo, author));
  return candidates.filter(({ author }) => writes.get(author));
}

/** A review's line comments, all of which are the reviewer's own. */
export async function lineCommentsOf(github: GitHub, { repo, subject, id, sender }: Ask): Promise<Comment[]> {
  const listed = await github.list(`/repos/${repo}/pulls/${subject.number}/reviews/${id}/comments`, lineComment);
  return listed
    .filter(({ user: author }) => author?.login === sender.login)
    .map(({ body, path, start_line: start, line, original_line: original, diff_hunk: hunk }) => {
      const lines = [start, line ?? original].filter(Boolean).join("-");
      // This list may give no line's number. The hunk always ends at the line.
      const where = lines ? `:${lines}` : hunk ? `, at the line: ${hunk.split("\n").at(-1)?.slice(1).trim()}` : "";
      return { author: sender.login, body: body ?? "", place: `${path}${where}` };
    });
}

/** An issue or a pull request. */
export interface Place {
  readonly repo: string;
  readonly number: number;
}

export function nameOf({ repo, number }: Place): string {
  return `${repo}#${number}`;
}

/** Posts a comment unless the one with this key is there already, and returns its id. */
export async function postOnce(github: GitHub, place: Place, key: string, text: string): Promise<number> {
  const { repo, number } = place;
  for (const { id, body, user: author } of await commentsOn(github, place)) {
    // Anyone can read a key in an earlier comment, and post it to silence Paddock or to be taken for it.
    if (author && body?.startsWith(markOf(key)) && (author.isBot || (await mayWrite(github, repo, author.login))))
      return id;
  }
  const json = { body: `${markOf(key)}\n${text}` };
  return (await github.ask(`/repos/${repo}/issues/${number}/comments`, comment, { method: "POST", json })).id;
}

export function edit(github: GitHub, repo: string, id: number, key: string, text: string): Promise<unknown> {
  const json = { body: `${markOf(key)}\n${text}` };
  return github.ask(`/repos/${repo}/issues/comments/${id}`, comment, { method: "PATCH", json });
}

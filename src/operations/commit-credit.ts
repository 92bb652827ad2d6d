import type { Actor } from "../protocol/actor.ts";
import type { CommitRequest } from "../protocol/api/git.ts";
import { bareIdentity, type GitIdentity } from "../protocol/git-fields.ts";

/** A line such as `Signed-off-by: …`. git reads them only in a message's last paragraph. */
const TRAILER = /^[\w-]+: /;

/** Makes the person who asked a commit's author, or its co-author if they name another. */
export function credited(request: CommitRequest, actor: Actor): CommitRequest {
  const person = gitIdentityOf(actor);
  const { author, message } = request;
  if (!person || author?.email.toLowerCase() === person.email) return request;
  if (!author) return { ...request, author: person };
  const last = message
    .split(/\r?\n\r?\n/)
    .slice(1)
    .at(-1);
  const gap = last?.split("\n").every((line) => TRAILER.test(line)) ? "\n" : "\n\n";
  return { ...request, message: `${message}${gap}Co-authored-by: ${person.name} <${person.email}>` };
}

function gitIdentityOf({ person, personName = "" }: Actor): GitIdentity | undefined {
  if (person === undefined) return undefined;
  const login = /^github:(.+)/.exec(person)?.[1];
  const { name, email } = bareIdentity({
    name: personName,
    email: login ? `${login}@users.noreply.github.com` : person,
  });
  // git refuses a name that is all punctuation.
  return { name: /[\p{L}\p{N}]/u.test(name) ? name : (login ?? email), email };
}

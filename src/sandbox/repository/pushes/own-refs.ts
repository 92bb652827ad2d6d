import type { RefUpdate } from "../../../policy/push-rules.ts";
import { isRandomId } from "../../../protocol/ids.ts";
import { limits } from "../../../protocol/limits/index.ts";
import type { Services } from "../../services.ts";
import type { Worktrees } from "../worktrees.ts";

const MIGRATIONS = ["CREATE TABLE own_refs (url TEXT, ref TEXT, old_id TEXT, new_id TEXT, PRIMARY KEY (url, ref))"];

type Needs = Pick<Services, "database" | "record"> & { readonly worktrees: Pick<Worktrees, "isOwn"> };

/** Which refs of a remote belong to this sandbox. A fork inherits none, and a rollback takes none back. */
export class OwnRefs {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
    needs.database.migrate("own refs", MIGRATIONS);
  }

  /** Whether the name holds the id of another sandbox or of its session, which may yet push there. */
  isReserved(ref: string): boolean {
    const id = idInName(ref);
    return id !== undefined && !this.isOwnId(id);
  }

  isOwnId(id: string): boolean {
    return id === this.#needs.record.value.id || this.#needs.worktrees.isOwn(id);
  }

  /** A ref is the sandbox's if it bears its id, is new, or was made by it and still stands where it left it. */
  includes(url: string, { ref, oldId }: RefUpdate): boolean {
    if (idInName(ref)) return !this.isReserved(ref);
    const query = "SELECT count(*) FROM own_refs WHERE url = ? AND ref = ? AND ? IN (old_id, new_id)";
    return oldId === undefined || this.#needs.database.number(query, url, ref, oldId) > 0;
  }

  /** Both ids are kept, because the host may yet refuse the push and leave the ref where it was. */
  remember(url: string, { ref, oldId, newId }: RefUpdate): void {
    const { database } = this.#needs;
    database.run("INSERT OR REPLACE INTO own_refs VALUES (?, ?, ?, ?)", url, ref, oldId ?? null, newId ?? null);
    const newest = "SELECT rowid FROM own_refs ORDER BY rowid DESC LIMIT ?";
    database.run(`DELETE FROM own_refs WHERE rowid NOT IN (${newest})`, limits.ownRefs);
  }
}

/** The sandbox's or session's id in `paddock/<id>`, `paddock/<id>-docs` and the like. Some hosts ignore letter case. */
function idInName(ref: string): string | undefined {
  const word = /^refs\/heads\/paddock\/([\da-z]+)/.exec(ref.toLowerCase())?.[1];
  return word && isRandomId(word) ? word : undefined;
}

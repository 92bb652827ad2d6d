import MiniSearch from "minisearch";
import type { Endpoint } from "./document.ts";

const FILLERS = new Set(["a", "an", "the", "to", "of", "in", "my"]);
/** Words that people use for the same thing. */
const SYNONYMS = new Map(Object.entries({ remove: "delete", destroy: "delete", execute: "run", directory: "folder" }));

/** Returns a search that gives the operations with all of a query's words, best first. */
export function searchOver(endpoints: readonly Endpoint[]): (query: string) => Endpoint[] {
  const index = new MiniSearch({
    fields: ["name", "words", "summary", "route"],
    processTerm(term) {
      const word = term.toLowerCase();
      return FILLERS.has(word) ? null : (SYNONYMS.get(word) ?? word.replace(/(?<=x|ss)es$|(?<=[^s])s$/, ""));
    },
    searchOptions: { combineWith: "AND", prefix: true, boost: { name: 2, words: 2, summary: 2 } },
  });
  index.addAll(
    endpoints.map(({ operationId: name, summary, method, path, tags }, id) => ({
      id,
      name,
      words: name.replaceAll(/(?=[A-Z])/g, " "),
      summary,
      route: `${tags.join(" ")} ${method} ${path}`,
    })),
  );
  return (query) => index.search(query).flatMap(({ id }) => endpoints[id] ?? []);
}

import { apiPage } from "./api.ts";
import { cliPage } from "./cli.ts";
import { errorsPage } from "./errors.ts";
import { limitsPage } from "./limits.ts";

const WRITERS: Record<string, () => string | Promise<string>> = {
  "docs/api.md": apiPage,
  "docs/cli-reference.md": cliPage,
  "docs/errors.md": errorsPage,
  "docs/limits.md": limitsPage,
};

/** The pages that are written from the code, each as its path and its text. */
export function generatedPages(): Promise<[string, string][]> {
  const notice = "<!-- `npm run docs` writes this page from the code. -->";
  return Promise.all(
    Object.entries(WRITERS).map(
      async ([path, write]): Promise<[string, string]> => [path, `${await write()}\n\n${notice}\n`],
    ),
  );
}

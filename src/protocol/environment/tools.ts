/** Where tools are installed. The agent owns it, but a save leaves it out, and Paddock installs the tools again from its record. */
export const TOOLS_FOLDER = "/opt/tools";

/** Names that people use, where conda-forge has another. */
const CONDA_NAMES = new Map([
  ["node", "nodejs"],
  ["golang", "go"],
  ["java", "openjdk"],
  ["postgres", "postgresql"],
  ["redis", "redis-server"],
]);

export function condaName(tool: string): string {
  return CONDA_NAMES.get(tool.toLowerCase()) ?? tool.toLowerCase();
}

/**
 * Tools share one conda prefix, so that an extension finds the program it extends. These get their own.
 * Each version of Node needs one version of ICU, and so does each of PostgreSQL's.
 * Poetry runs on a newer Python than many of the projects that it installs.
 */
const OWN_PREFIXES = new Map([
  ["nodejs", "node"],
  ["poetry", "python-programs"],
]);

export function prefixOf(tool: string): string {
  return `${TOOLS_FOLDER}/${OWN_PREFIXES.get(condaName(tool)) ?? "shared"}`;
}

/** Last on PATH, so that the Python in it is never taken for the project's. */
export const PYTHON_PROGRAMS_PATH = `${TOOLS_FOLDER}/python-programs/bin`;

/** Always on PATH, so that a running agent finds a tool as soon as it has been added. */
export const TOOLS_PATH = `${TOOLS_FOLDER}/node/bin:${TOOLS_FOLDER}/shared/bin`;

/** What micromamba is asked for. A plain version such as `22` takes the newest that starts with it. */
export function condaSpec(tool: string, version: string): string {
  const wanted = version.replace(/^v(?=\d)/i, "").replace(/\.x$/i, "");
  if (/^(latest|\*)$/i.test(wanted)) return condaName(tool);
  return /^[\w.]+$/.test(wanted) ? `${condaName(tool)}=${wanted}` : `${condaName(tool)} ${wanted.replaceAll(" ", "")}`;
}

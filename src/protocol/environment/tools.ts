/** The agent's own, and outside its home: a backup leaves it out, and the record of what was installed puts it back. */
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
 * The conda prefix that a tool is installed in. Tools share one, where an extension finds its host. Node has its own,
 * because each of its versions needs one version of ICU, and so does each of PostgreSQL's.
 */
export function prefixOf(tool: string): string {
  return `${TOOLS_FOLDER}/${condaName(tool) === "nodejs" ? "node" : "shared"}`;
}

/** Always on PATH, so that a running agent finds a tool as soon as it has been added. */
export const TOOLS_PATH = `${TOOLS_FOLDER}/node/bin:${TOOLS_FOLDER}/shared/bin`;

/** What micromamba is asked for. A plain version such as `22` takes the newest that starts with it. */
export function condaSpec(tool: string, version: string): string {
  const wanted = version.replace(/^v(?=\d)/i, "").replace(/\.x$/i, "");
  if (/^(latest|\*)$/i.test(wanted)) return condaName(tool);
  return /^[\w.]+$/.test(wanted) ? `${condaName(tool)}=${wanted}` : `${condaName(tool)} ${wanted.replaceAll(" ", "")}`;
}

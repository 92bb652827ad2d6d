/** The start of a command line that runs the rest as `uid`, with only these groups and capabilities. */
export function asUser(uid: number, groups: string, capabilities: string): string[] {
  const sets = ["--inh-caps", "--ambient-caps", "--bounding-set"].map((set) => `${set}=${capabilities}`);
  return ["/usr/bin/setpriv", `--reuid=${uid}`, `--regid=${uid}`, groups, ...sets, "--no-new-privs"];
}

/**
 * The command for a CLI in the image that is a Node program. These parse shell commands with WebAssembly, and V8 would
 * spend up to a gigabyte on optimising that.
 */
export function onNode(title: string, script: string): string[] {
  return [process.execPath, "--liftoff-only", `--title=${title}`, `/opt/paddock/acp-agents/node_modules/${script}`];
}

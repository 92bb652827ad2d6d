import { SetupError } from "./shell.ts";

/** Runs a script's body. A signal does not end it, but resolves `interrupted`, so that it can clear up. */
export async function runScript(body: (interrupted: Promise<void>) => Promise<number>): Promise<never> {
  const interrupted = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
  // The terminal may be gone while there is still saving to do.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => stream.destroy());
  try {
    process.exit(await body(interrupted));
  } catch (error) {
    console.error(error instanceof SetupError ? error.message : error);
    process.exit(1);
  }
}

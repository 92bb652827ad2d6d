import { afterAll } from "vitest";
import { startCondaMirror } from "../../../scripts/mocks/conda.ts";
import { startDebianMirror } from "../../../scripts/mocks/debian.ts";
import { platform } from "../support/paddock.ts";

/** Mirrors on loopback with these Debian packages and lists of conda specs. Await it at the top of a test file. */
export async function packageMirrors({ debian: packages = ["tree", "hello"], conda: environments = [] } = {}) {
  const [debian, conda] = await Promise.all([
    startDebianMirror(platform, packages),
    startCondaMirror(platform, ...environments),
  ]);
  afterAll(() => [debian, conda].forEach((mirror) => void mirror.close()));
  return {
    debian,
    conda,
    /** Points an owner's `debian` and `conda` rules at them. */
    useFor: (paddock) => Promise.all([paddock.putEgressRule(debian.rule), paddock.putEgressRule(conda.rule)]),
    requests: () => debian.requests.length + conda.requests.length,
  };
}

/** A service that answers with the content of a file in the workspace, as that was when it started. */
export function serviceOf(file, port) {
  const server = `const text = fs.readFileSync("${file}"); http.createServer((_, reply) => reply.end(text)).listen(${port})`;
  return { command: `node -e '${server}'`, port };
}

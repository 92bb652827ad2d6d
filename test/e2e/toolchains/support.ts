import { buffer } from "node:stream/consumers";
import { zipSync } from "fflate";
import { pack } from "tar-stream";
import { afterAll } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";

/** Gives an owner a built-in rule as it is, but with `handle` on loopback in place of its hosts. */
export async function mockBuiltIn(paddock, name, handle) {
  const upstream = await startUpstream(handle);
  afterAll(() => upstream.close());
  const { hosts, methods, paths } = await paddock.getEgressRule({ name });
  await paddock.putEgressRule({ name, hosts, methods, paths, upstream: upstream.url });
  return upstream;
}

/** A handler that answers each path with its text or bytes. */
export function serving(files) {
  return ({ url }, response) => {
    const type = url.endsWith("/") ? "text/html" : "application/octet-stream";
    response.writeHead(url in files ? 200 : 404, { "content-type": type }).end(files[url]);
  };
}

export function tarOf(files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive);
}

export function zipOf(files) {
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]))),
  );
}

/** The paths of a Python index that has the package `greeting`. */
export function pythonIndex() {
  const name = "greeting-1.0-py3-none-any.whl";
  const wheel = zipOf({
    "greeting.py": "text = 'hello'",
    "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
    "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greeting-1.0.dist-info/RECORD": "",
  });
  return { "/simple/greeting/": `<!DOCTYPE html><a href="/${name}">${name}</a>`, [`/${name}`]: wheel };
}

import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { RuleInput } from "../../src/protocol/api/egress.ts";
import { packageSourcesOf } from "../local/package-sources.ts";
import { run } from "../local/shell.ts";
import { cachedFolder, sendFile } from "./package-cache.ts";
import { startUpstream, type Upstream } from "./upstream.ts";

/** A running platform's engine and images. */
export interface Images {
  readonly dockerHost: string;
  readonly imageTags: Record<string, string>;
}

export interface PackageMirror extends Upstream {
  /** The owner's rule that takes the built-in one's place. */
  readonly rule: RuleInput;
}

/** Leaves the signed lists and the packages as they came, and readable by all. */
const DOWNLOAD = `
  mkdir -p /cache/lists/partial /cache/archives/partial
  apt="apt-get --quiet -o Dir::State::Lists=/cache/lists -o Dir::Cache::Archives=/cache/archives
    -o Acquire::GzipIndexes=false -o APT::Sandbox::User=root -o APT::Update::Post-Invoke=true"
  rm -f /etc/apt/apt.conf.d/docker-*
  $apt update --error-on=any
  $apt install --yes --download-only --no-install-recommends "$@"
  chmod -R a+rwX /cache`;

export function dockerAt({ dockerHost }: Images): (...args: string[]) => Promise<string> {
  return (...args) => run(["docker", ...args], { DOCKER_HOST: dockerHost });
}

/**
 * A Debian mirror on loopback that has these packages and what they need, under Debian's own signatures. The image's
 * apt fetches them once, over this machine's network, because this machine may have another release or no apt.
 */
export async function startDebianMirror(
  images: Images,
  packages: readonly string[],
): Promise<PackageMirror & { readonly archives: string }> {
  const docker = dockerAt(images);
  const image = String(images.imageTags.default);
  const sources = (await packageSourcesOf(docker, image)).PADDOCK_DEBIAN_SOURCES.split(" ");
  const hosts = [...new Set(sources.map((source) => new URL(source).hostname))];
  // What a package needs depends on what the image has.
  const installed = await docker("run", "--rm", "--network=none", image, "dpkg-query", "--show");
  const folder = await cachedFolder("debian", [installed, packages], (cache) =>
    docker(
      "run",
      "--rm",
      "--network=host",
      `--volume=${cache}:/cache`,
      image,
      "sh",
      "-ec",
      DOWNLOAD,
      "sh",
      ...packages,
    ),
  );

  const [lists, archives] = [join(folder, "lists"), join(folder, "archives")];
  const upstream = await startUpstream(({ url }, response) => {
    const path = decodeURIComponent(url);
    // apt names a list after its URL, and a package after a version that has the epoch.
    const list = readdirSync(lists).find((name) => name.endsWith(path.replaceAll("/", "_")));
    const archive = readdirSync(archives).find((name) => name.replace(/_\d+%3a/, "_") === basename(path));
    sendFile(response, list ? join(lists, list) : archive && join(archives, archive));
  });
  return { ...upstream, archives, rule: { name: "debian", hosts, methods: ["GET", "HEAD"], upstream: upstream.url } };
}

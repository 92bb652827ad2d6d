import { existsSync } from "node:fs";
import { chmod, cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { debianMirror, installMissing } from "./debian.ts";
import { type Engine, hasImage } from "./engine.ts";
import { hashInputs } from "./folder-hash.ts";
import { npmCaBundle, npmRegistry } from "./npm.ts";
import { projectRoot } from "./paths.ts";
import { isInstalled, run, SetupError, step } from "./shell.ts";

const BASE_IMAGE = "paddock-stand-in/base:trixie-node24-2";

export interface StandIns {
  readonly base: string;
  readonly sidecar: string;
  readonly shim: string;
  readonly micromamba: string;
  /** Where builds on them get npm packages. */
  readonly npmRegistry: string;
}

/** Builds, from Debian's packages and this machine's programs, a stand-in for each of the images that cannot be pulled. */
export async function buildStandIns(engine: Engine): Promise<StandIns> {
  if (!(await hasImage(engine, BASE_IMAGE))) await buildBase(engine);
  return {
    base: BASE_IMAGE,
    sidecar: await buildOnBase(engine, "sidecar"),
    shim: await buildOnBase(engine, "shim"),
    micromamba: await buildMicromamba(engine),
    npmRegistry: await npmRegistry(),
  };
}

async function buildBase(engine: Engine): Promise<void> {
  await installMissing({ mmdebstrap: "mmdebstrap" }, "to build stand-in images");
  const work = await mkdtemp(join(tmpdir(), "paddock-base-"));
  try {
    await step("Building a stand-in for the base image from Debian's packages and this Node", async () => {
      const root = join(work, "root");
      const packages = "--include=ca-certificates,passwd,libstdc++6,libatomic1";
      await run(["mmdebstrap", "--variant=apt", packages, "trixie", root, await debianMirror()]);
      await copyNode(root);
      await trustRegistry(root);
      await run(["tar", "--create", "--file", join(work, "base.tar"), "--directory", root, "."]);
      const path = "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
      await engine.docker("import", "--change", path, join(work, "base.tar"), BASE_IMAGE);
    });
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

async function copyNode(root: string): Promise<void> {
  const prefix = dirname(dirname(process.execPath));
  // A conda prefix holds Node's shared libraries and their headers too; Node's own builds need only these paths.
  const paths = existsSync(join(prefix, "conda-meta"))
    ? ["bin/node", "bin/npm", "bin/npx", "include", "lib"]
    : ["bin/node", "bin/npm", "bin/npx", "include/node", "lib/node_modules/npm"];
  if (!process.versions.node.startsWith("24.") || !paths.every((path) => existsSync(join(prefix, path)))) {
    throw new SetupError(
      "The stand-in base image is made from this machine's Node: run this with Node 24 and its npm.",
    );
  }
  for (const path of paths) {
    // Under /opt, so that Node's copies of OpenSSL and zlib do not shadow Debian's.
    await cp(join(prefix, path), join(root, "opt/node", path), { recursive: true, verbatimSymlinks: true });
  }
  await run(["chmod", "-R", "a+rX", join(root, "opt/node")]);
  // A conda build looks for OpenSSL's settings under the prefix that it was installed in, and dies
  // if a user may not look there. It is content to find nothing.
  await chmod(join(root, "root"), 0o711);
  for (const program of ["node", "npm", "npx"]) {
    await run(["ln", "--symbolic", `/opt/node/bin/${program}`, join(root, "usr/local/bin", program)]);
  }
}

/** The image's build reaches npm as this machine does, which may be through a mirror with its own CA. */
async function trustRegistry(root: string): Promise<void> {
  const bundle = await npmCaBundle();
  if (!bundle) return;
  await cp(bundle, join(root, "usr/local/share/ca-certificates/npm-registry.crt"), { dereference: true });
  await run(["chroot", root, "update-ca-certificates"]);
}

/** Holds only this machine's `micromamba`, at the path that its makers' image has it. */
async function buildMicromamba(engine: Engine): Promise<string> {
  if (!isInstalled("micromamba")) {
    throw new SetupError("The image of micromamba cannot be pulled here. Put micromamba on PATH to stand in for it.");
  }
  const image = `paddock-stand-in/micromamba:${await run(["micromamba", "--version"])}`;
  if (await hasImage(engine, image)) return image;
  const work = await mkdtemp(join(tmpdir(), "paddock-micromamba-"));
  try {
    await run(["sh", "-c", 'install -D "$(command -v micromamba)" "$0/bin/micromamba"', work]);
    await run(["tar", "--create", "--file", join(work, "image.tar"), "--directory", work, "bin"]);
    await engine.docker("import", join(work, "image.tar"), image);
    return image;
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

async function buildOnBase(engine: Engine, name: string): Promise<string> {
  const folder = join(projectRoot, "scripts/local/stand-ins", name);
  const image = `paddock-stand-in/${name}:${await hashInputs(folder, [BASE_IMAGE])}`;
  if (!(await hasImage(engine, image))) {
    await step(`Building a stand-in for the ${name} image`, () =>
      engine.docker("build", "--network=host", `--build-arg=BASE_IMAGE=${BASE_IMAGE}`, `--tag=${image}`, folder),
    );
  }
  return image;
}

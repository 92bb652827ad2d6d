import { dirname, resolve } from "node:path";
import { canInstall } from "./debian.ts";
import { engineAgrees } from "./docker.ts";
import { type Engine, hasImage } from "./engine.ts";
import { hashInputs } from "./folder-hash.ts";
import { npmRegistry } from "./npm.ts";
import { deploymentRoot } from "./paths.ts";
import { exclusively, run, step } from "./shell.ts";
import { buildStandIns, type StandIns } from "./stand-in-images.ts";
import { type ImageConfig, readWranglerConfig } from "./wrangler-config.ts";

const REAL_BASE_IMAGE = "node:24-trixie-slim";

export interface LocalImages {
  /** The local tag of each image that the deployment names. A tag changes only with its inputs. */
  readonly tags: Record<string, string>;
  readonly standIns: StandIns | undefined;
}

/** Builds the deployment's images, on the real bases where those can be pulled. */
export function buildImages(engine: Engine, images: Record<string, ImageConfig>): Promise<LocalImages> {
  return exclusively("images", async () => {
    // As wrangler would: the build writes part of what the image copies.
    const { build } = await readWranglerConfig();
    if (build) await run(["sh", "-c", `cd "$0" && ${build.command}`, deploymentRoot]);
    const standIns = (await canPull(engine)) ? undefined : await buildStandIns(engine);
    const tags: Record<string, string> = {};
    for (const [name, image] of Object.entries(images)) tags[name] = await buildImage(engine, image, standIns);
    return { tags, standIns };
  });
}

async function canPull(engine: Engine): Promise<boolean> {
  if (engine.isPrivate) return false;
  if (await hasImage(engine, REAL_BASE_IMAGE)) return true;
  const pull = (): Promise<string> => engine.docker("pull", `--platform=${engine.platform}`, REAL_BASE_IMAGE);
  // Stand-ins can be built only there. Elsewhere the pull's own error is what helps.
  const pulling = step(`Pulling ${REAL_BASE_IMAGE}`, pull);
  return canInstall() ? engineAgrees(pulling) : pulling.then(() => true);
}

async function buildImage(engine: Engine, image: ImageConfig, standIns: StandIns | undefined): Promise<string> {
  const dockerfile = resolve(deploymentRoot, image.dockerfile);
  const context = resolve(deploymentRoot, image.build_context ?? dirname(dockerfile));
  const buildArguments = {
    ...(standIns && {
      BASE_IMAGE: standIns.base,
      SHIM_IMAGE: standIns.shim,
      SHIM_PLATFORM: engine.platform,
      MICROMAMBA_IMAGE: standIns.micromamba,
    }),
    ...image.build_vars,
  };
  const tag = `paddock-image:${await hashInputs(context, [image.dockerfile, engine.platform, buildArguments])}`;
  if (await hasImage(engine, tag)) return tag;

  const flags = Object.entries({ NPM_CONFIG_REGISTRY: await npmRegistry(), ...buildArguments }).map(
    ([name, value]) => `--build-arg=${name}=${value}`,
  );
  // The private engine's containers have no route out, so its builds use the host's network.
  if (standIns) flags.push("--network=host");
  // Cloudflare runs linux/amd64, but under emulation the launcher cannot become a subreaper, and no sandbox starts.
  flags.push(`--platform=${engine.platform}`);
  await step(`Building ${image.dockerfile} (minutes the first time, seconds after a change)`, () =>
    engine.docker("build", ...flags, `--file=${dockerfile}`, `--tag=${tag}`, context),
  );
  return tag;
}

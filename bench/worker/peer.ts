import { Container } from "@cloudflare/containers";

const PORT = "2468";

/**
 * What a Cloudflare user who wants speed would pick: the `Container` class, in front of rivet's `sandbox-agent`.
 * It runs everything as root, and sets up no egress.
 */
export class Peer extends Container {
  override defaultPort = Number(PORT);
  override sleepAfter = "30m";
  override enableInternet = false;
  override entrypoint = ["sandbox-agent", "server", "--host=0.0.0.0", `--port=${PORT}`, "--no-token", "--no-telemetry"];

  constructor(ctx: ConstructorParameters<typeof Container>[0], env: Cloudflare.Env) {
    super(ctx, env);
    // The class names no image when it starts a container, and the `durable_object` scheduling policy needs one.
    const container = ctx.container as NonNullable<typeof ctx.container>;
    const start = container.start.bind(container);
    container.start = (options) =>
      start({
        ...options,
        image: String(container.images.default),
        containerSnapshot: undefined,
        instance: "standard-1",
      });
  }
}

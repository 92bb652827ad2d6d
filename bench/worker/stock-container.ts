import { Container } from "@cloudflare/containers";

export const COMMAND_PORT = 8080;

/** It runs all as root, and has no limits, no time-outs and no check of paths. */
const SERVER = `
  const fs = require("node:fs");
  require("node:http").createServer(async (request, reply) => {
    const file = "/workspace" + request.url;
    if (request.method === "GET") return fs.createReadStream(file).on("error", () => reply.writeHead(404).end()).pipe(reply);
    if (request.method === "PUT") return request.pipe(fs.createWriteStream(file)).on("close", () => reply.end("ok"));
    const [program, ...args] = await require("node:stream/consumers").json(request);
    require("node:child_process").execFile(program, args, (error, stdout) =>
      reply.writeHead(error ? 500 : 200).end(JSON.stringify(error?.message ?? stdout)));
  }).listen(${COMMAND_PORT});`;

/** What a Cloudflare user who wants speed would write: the `Container` class, in front of a resident server. */
export class StockContainer extends Container {
  override requiredPorts = [COMMAND_PORT];
  override sleepAfter = "30m";
  override enableInternet = false;
  override entrypoint = ["node", "-e", SERVER];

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

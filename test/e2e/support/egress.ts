import { Egress as ProductEgress } from "../../../src/index.ts";

// Stands in for DNS: `<port>.loopback.test` is a host on the internet, and a mock on loopback answers for it.
const realFetch = globalThis.fetch;
globalThis.fetch = (request, init) => {
  const [, port, path] = /^https?:\/\/(\d+)\.loopback\.test(\/.*)$/.exec(request.url ?? "") ?? [];
  return realFetch(port ? new Request(`http://127.0.0.1:${port}${path}`, request) : request, init);
};

/** A deployment's own class, with rules from code. */
export class Egress extends ProductEgress {
  rules = [
    {
      name: "from-code",
      hosts: ["code.test"],
      env: "CODE_KEY",
      handle({ request, target, env, sandbox }) {
        if (target.pathname === "/throw") throw new Error(`failed with ${env.PADDOCK_SECRET_KEY}`);
        const authorization = request.headers.get("authorization");
        return Response.json({ target: target.href, sandbox, authorization, domain: env.PADDOCK_PREVIEW_DOMAIN });
      },
    },
  ];
}

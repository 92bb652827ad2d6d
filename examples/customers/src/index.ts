import { type OwnerRpc, PaddockError } from "paddock-sandbox";
import paddock, { type Env as PaddockEnv } from "paddock-sandbox/worker";
import * as z from "zod";

// The Durable Objects and the entrypoints that wrangler.jsonc names.
export * from "paddock-sandbox/worker";

interface Env extends PaddockEnv {
  /** A secret: JSON that maps each customer's API key to the customer's name. */
  readonly CUSTOMER_KEYS: string;
}

interface Entrypoints {
  Paddock(options: { props: { owner: string; role: "member" } }): OwnerRpc;
}

const order = z.object({ repo: z.string(), prompt: z.string(), check: z.string() });

/** Put your own sign-in here. */
function customerOf(request: Request, env: Env): string | undefined {
  const customers = new Map(Object.entries<string>(JSON.parse(env.CUSTOMER_KEYS)));
  return customers.get(request.headers.get("x-api-key") ?? "");
}

async function serveCustomer(request: Request, owner: OwnerRpc, taskId: string | undefined): Promise<Response> {
  if (taskId) {
    const { status, reason, delivery, usage } = await owner.getTask({ id: taskId });
    return Response.json({ status, reason, pullRequest: delivery?.pullRequest?.url, usd: usage.usd });
  }
  const given = order.safeParse(await request.json().catch(() => undefined));
  if (!given.success) return new Response(z.prettifyError(given.error), { status: 400 });
  const { repo, prompt, check } = given.data;
  const { id } = await owner.createTask({
    repo: { url: repo },
    prompt,
    check: { command: check },
    deliver: "pull_request",
    budget: { usd: 5 },
  });
  return Response.json({ id }, { status: 202 });
}

export default {
  async fetch(request, env, ctx) {
    const route = /^\/customer-api\/tasks(?:\/(\w+))?$/.exec(new URL(request.url).pathname);
    if (!route) return paddock.fetch(request, env, ctx);

    const customer = customerOf(request, env);
    if (!customer) return new Response("Unknown API key", { status: 401 });
    // The prefix keeps every customer away from the owner `default`, which may use the Worker's secrets.
    const props = { owner: `customer-${customer}`, role: "member" } as const;
    const owner = (ctx.exports as Entrypoints).Paddock({ props });
    return serveCustomer(request, owner, route[1]).catch(
      (error: unknown) => PaddockError.from(error)?.toResponse() ?? Promise.reject(error),
    );
  },
} satisfies ExportedHandler<Env>;

import { type ErrorBody, PaddockError } from "../protocol/errors.ts";

// A Durable Object here is a set of features. `remoteFeatures` and `callFeature` let a caller say
// `sandbox.commands.exec(…)` while the object itself has just one RPC method.

type Remote<Feature> = {
  [Name in keyof Feature]: Feature[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

export type RemoteFeatures<Features> = { readonly [Name in keyof Features]: Remote<Features[Name]> };

/** An expected error travels as a value: thrown, the platform would log each one as a crash. */
export type Reply = { value: unknown } | { failure: ErrorBody; status: number };

interface FeatureHost {
  call(feature: string, method: string, args: unknown[]): Promise<Reply>;
  fetch(request: Request): Promise<Response>;
}

const FEATURE_HEADER = "x-paddock-feature";

/**
 * The caller's half. A feature's `fetch` travels as a request, because RPC carries no WebSocket.
 * Each call takes a new stub, as one that has seen its object reset stays broken.
 */
export function remoteFeatures<Features>(newStub: () => Fetcher): RemoteFeatures<Features> {
  const host = (): FeatureHost => newStub() as unknown as FeatureHost;
  const method = (feature: string, methodName: string): unknown =>
    methodName === "fetch"
      ? (request: Request) => {
          const routed = new Request(request);
          routed.headers.set(FEATURE_HEADER, feature);
          return host().fetch(routed);
        }
      : async (...args: unknown[]) => {
          const reply = await host().call(feature, methodName, args);
          if ("failure" in reply) throw PaddockError.fromBody(reply.failure, reply.status);
          return reply.value;
        };
  return proxyOf((feature) => proxyOf((methodName) => method(feature, methodName))) as RemoteFeatures<Features>;
}

/** An object that has every property, with the value that `find` gives for its name. */
function proxyOf(find: (key: string) => unknown): object {
  // With no `then`, it can be returned from an async function.
  return new Proxy({}, { get: (_, key) => (typeof key === "string" && key !== "then" ? find(key) : undefined) });
}

/** The object's half. `features` may itself fail, as when the object does not exist. */
export async function callFeature(
  features: object | Promise<object>,
  feature: string,
  method: string,
  args: unknown[],
): Promise<Reply> {
  try {
    const target = Reflect.get(await features, feature);
    return { value: await Reflect.apply(target[method], target, args) };
  } catch (error) {
    if (error instanceof PaddockError) return { failure: error.toBody(), status: error.status };
    throw error;
  }
}

/** An expected error becomes its HTTP reply. */
export async function fetchFeature(features: Promise<object>, routed: Request): Promise<Response> {
  const request = new Request(routed);
  request.headers.delete(FEATURE_HEADER);
  const reply = await callFeature(features, String(routed.headers.get(FEATURE_HEADER)), "fetch", [request]);
  return "failure" in reply ? Response.json(reply.failure, { status: reply.status }) : (reply.value as Response);
}

interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

/**
 * What Node's `fetch` sends requests through. It holds the connections, and any proxy that the user has set up.
 * undici, the library behind `fetch`, keeps one for each version of its handlers' interface. Only version 1 has `onConnect`.
 */
function globalDispatcher(version: 1 | 2): Dispatcher | undefined {
  return Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));
}

const withoutTimeouts: Dispatcher = {
  dispatch: (options, handler) =>
    globalDispatcher("onConnect" in handler ? 1 : 2)?.dispatch(
      { ...options, headersTimeout: 0, bodyTimeout: 0 },
      handler,
    ) ?? false,
};

/**
 * Left alone, Node's `fetch` gives up on a reply after five minutes, which a command or a turn may
 * well take, and keeps a streamed upload in memory in case of a redirect. Elsewhere this adds nothing.
 */
export function nodeSettings({ body }: RequestInit): object {
  if (!globalDispatcher(1)) return {};
  return { dispatcher: withoutTimeouts, ...(body instanceof ReadableStream && { redirect: "error", window: null }) };
}

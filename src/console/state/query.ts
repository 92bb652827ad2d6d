import { effect } from "@preact/signals";
import { QueryCache, QueryClient, type QueryKey, useInfiniteQuery, useQuery } from "@tanstack/preact-query";
import { itemsOf } from "../../client/pages.ts";
import type { Page } from "../../protocol/fields.ts";
import { account, signOutIfRefused } from "./account.ts";
import { connected, isExpired, isRefusal, isUnanswered, retryDelayMs } from "./connection.ts";

export const POLL_MS = 3000;
/** The options of a read for which the server sends no event. */
export const POLLED = { refetchInterval: POLL_MS };

const SERVER_ERROR_RETRIES = 2;

export const queries = new QueryClient({
  queryCache: new QueryCache({
    onError: signOutIfRefused,
    onSettled(_data, error) {
      connected.value = !isUnanswered(error);
    },
  }),
  defaultOptions: {
    // A server on this computer answers while the browser calls itself offline.
    mutations: { networkMode: "always", retryDelay: retryDelayMs },
    queries: {
      networkMode: "always",
      refetchOnReconnect: true,
      retryDelay: retryDelayMs,
      retry(failures, error) {
        if (!isUnanswered(error)) return !isRefusal(error) && failures < SERVER_ERROR_RETRIES;
        connected.value = false;
        return true;
      },
    },
  },
});

// What one token has read is not for the next to see.
effect(() => account.value && (() => queries.clear()));

/** Reads again whatever has a key that begins so. A burst of calls costs one more read, and none is cut short. */
export function refresh(...queryKey: QueryKey): void {
  for (const query of queries.getQueryCache().findAll({ queryKey })) {
    const read = (): Promise<void> =>
      queries.invalidateQueries({ predicate: (each) => each === query }, { cancelRefetch: false });
    // A read that is under way may be from before the change, so another follows it.
    void (query.state.fetchStatus === "idle" ? read() : read().then(read));
  }
}

export interface Read<T> {
  /** The last that was read. It stays while it is read again, or that fails. */
  readonly data: T | undefined;
  readonly error: unknown;
  refetch(): unknown;
  /** Present if a list has another page. */
  readonly more?: (() => unknown) | undefined;
  /** The start of a log is no longer kept. */
  readonly truncated?: boolean | undefined;
}

interface ReadOptions {
  readonly enabled?: boolean;
  readonly refetchInterval?: number;
  readonly refetchIntervalInBackground?: boolean;
  readonly retry?: false;
  /** `static` for what never changes under its key. */
  readonly staleTime?: "static";
}

/** A key is a sandbox's or a task's id, then a topic of its feed, then all else that `load` depends on. */
export function useRead<T>(queryKey: QueryKey, load: () => Promise<T>, options?: ReadOptions): Read<T> {
  const { data, error, refetch } = useQuery({ queryKey, queryFn: () => load(), ...options });
  return { data, error: error ?? undefined, refetch };
}

/** Two reads as one, which has data once both have. */
export function both<A, B>(a: Read<A>, b: Read<B>): Read<[A, B]> {
  const data: [A, B] | undefined = a.data === undefined || b.data === undefined ? undefined : [a.data, b.data];
  return {
    data,
    error: a.error ?? b.error,
    refetch: () => [a.refetch(), b.refetch()],
    truncated: a.truncated ?? b.truncated,
  };
}

type List<Item> = (paging: { cursor: string | undefined }) => Promise<Page<Item> & { truncated?: true | undefined }>;

/** A list that starts with its first page. */
export function useList<Item>(queryKey: QueryKey, list: List<Item>, options?: ReadOptions): Read<Item[]> {
  const { data, error, refetch, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => list({ cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    ...options,
  });
  const more = hasNextPage ? () => fetchNextPage() : undefined;
  return { data: data?.pages.flatMap(({ items }) => items), error: error ?? undefined, refetch, more };
}

interface Log<Item> {
  readonly fullPages: Item[];
  readonly lastPage: Item[];
  readonly cursor: string | undefined;
  readonly truncated: boolean | undefined;
}

/** All of a list that only grows, such as a transcript. Each read fetches its last page and what has come since. */
export function useLog<Item>(queryKey: QueryKey, list: List<Item>): Read<Item[]> {
  async function readOn({ fullPages = [], cursor, truncated }: Partial<Log<Item>> = {}): Promise<Log<Item>> {
    const page = await list({ cursor });
    const known = { fullPages, cursor, truncated: truncated ?? page.truncated };
    if (page.cursor === undefined) return { ...known, lastPage: page.items };
    return readOn({ ...known, fullPages: [...fullPages, ...page.items], cursor: page.cursor });
  }
  const { data, ...read } = useRead(queryKey, () =>
    readOn(queries.getQueryData(queryKey)).catch((error) => (isExpired(error) ? readOn() : Promise.reject(error))),
  );
  return { ...read, data: data && [...data.fullPages, ...data.lastPage], truncated: data?.truncated };
}

export function allOf<Item>(list: List<Item>): Promise<Item[]> {
  return Array.fromAsync(itemsOf(list));
}

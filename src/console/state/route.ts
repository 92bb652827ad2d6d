import { signal } from "@preact/signals";

/** The user's place, which is all in the fragment: `#/sandboxes/<id>/files?path=/workspace/src`. */
interface Route {
  readonly path: readonly string[];
  readonly params: Params;
}
export type Params = Readonly<Record<string, string | undefined>>;

function read(): Route {
  const [, path = "", query] = /^#\/([^?]*)(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean), params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));

export function link(path: readonly string[], params: Params = {}): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `#/${path.join("/")}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Back returns from it, unless it replaces the place that the user is at. */
export function go(href: string, { replace = false } = {}): void {
  if (replace) location.replace(href);
  else location.hash = href;
  route.value = read();
}

/** A link to this page with some parameters changed. */
export function linkWith(params: Params): string {
  return link(route.value.path, { ...route.value.params, ...params });
}

/** As `useState`, but kept in the URL. */
export function useParam(name: string): [string | undefined, (value?: string, how?: { replace: boolean }) => void] {
  return [route.value.params[name], (value, how) => go(linkWith({ [name]: value }), how)];
}

export const TASKS = link([]);
export const SANDBOXES = link(["sandboxes"]);

export function sandboxLink(id: string, params?: Params): string {
  return link(["sandboxes", id], params);
}

export function taskLink(id: string): string {
  return link(["tasks", id]);
}

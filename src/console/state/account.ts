import { signal } from "@preact/signals";
import { createClient, type PaddockClient } from "../../client/client.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { hasRole, type Role } from "../../protocol/roles.ts";
import { CODE_PARAMETER } from "../../protocol/sign-in.ts";
import { returnFromProvider } from "./provider.ts";

// Local storage belongs to one origin and is sent nowhere by itself. A cookie would be shared with
// other ports, and sent with requests that a preview makes.
const STORED_TOKEN = "paddock.token";

export interface Account {
  readonly token: string;
  readonly paddock: PaddockClient;
  readonly me: Awaited<ReturnType<PaddockClient["whoAmI"]>>;
}

export const account = signal<Account>();
/** From a link for another owner or with other rights, until the user chooses. */
export const offered = signal<Account>();
export const signInProblem = signal<unknown>();

/** For the parts of the console that are shown only after sign-in. */
export function signedIn(): Account {
  if (!account.value) throw new PaddockError("unauthorized", "Sign in first.");
  return account.value;
}

/** A role or a stronger one, a member whose token is not for one sandbox alone, or the admin token. */
export type Right = Role | "manager" | "deployment";

export function may(right: Right): boolean {
  const me = account.value?.me;
  if (right === "deployment") return me?.admin === true;
  return right === "manager" ? may("member") && !me?.sandbox : hasRole(me?.role, right);
}

export async function signIn(token: string): Promise<void> {
  signInProblem.value = undefined;
  adopt(await accountOf(token));
}

export function adopt(next: Account): void {
  localStorage.setItem(STORED_TOKEN, next.token);
  offered.value = undefined;
  signInProblem.value = undefined;
  account.value = next;
}

function signOut(problem?: unknown): void {
  localStorage.removeItem(STORED_TOKEN);
  signInProblem.value = problem;
  account.value = undefined;
}

/** At the user's own wish. A pasted token may be in use elsewhere, so only a sign-in is ended too. */
export async function leave(): Promise<void> {
  const { me, paddock } = signedIn();
  signOut();
  if (me.signIn) await paddock.signOut().catch(report);
}

export function signOutIfRefused(error: unknown): void {
  if (account.value && error instanceof PaddockError && error.code === "unauthorized") signOut(error);
}

/** Signs in from storage or from a link, and follows what other tabs and later links do. */
export async function restoreSignIn(): Promise<void> {
  const [linked, code] = [takeFromLink("token"), takeFromLink(CODE_PARAMETER)];
  await readStorage();
  if (code) await returnFromProvider(code).then(signIn).catch(report);
  await followLink(linked);
  addEventListener("hashchange", () => followLink(takeFromLink("token")));
  addEventListener("storage", ({ key }) => (key ?? STORED_TOKEN) === STORED_TOKEN && readStorage());
}

async function readStorage(): Promise<void> {
  const token = localStorage.getItem(STORED_TOKEN);
  account.value = token ? await accountOf(token).catch(report) : undefined;
}

async function followLink(token: string | undefined): Promise<void> {
  const linked = token && (await accountOf(token).catch(report));
  if (!linked) return;
  if (account.value && rightsOf(account.value) !== rightsOf(linked)) offered.value = linked;
  else adopt(linked);
}

export function rightsOf({ me: { owner, person, admin, role, sandbox } }: Account): string {
  const rights = admin ? "admin token" : role === "viewer" ? "read-only" : role;
  return [person, owner, rights, sandbox && `sandbox ${sandbox} only`].filter(Boolean).join(" · ");
}

/** A fragment never reaches a server, and this keeps it out of the address bar too. */
function takeFromLink(name: string): string | undefined {
  // A place, such as `#/activity?person=a&token=b`, is no link to sign in.
  if (location.hash.startsWith("#/")) return undefined;
  const value = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get(name);
  if (value === null) return undefined;
  history.replaceState(null, "", location.pathname);
  return value;
}

async function accountOf(typed: string): Promise<Account> {
  const token = typed.trim();
  const options = { url: location.origin, token };
  const me = await createClient(options).whoAmI();
  // The console's reads, actions and streams do their own retrying.
  return { token, me, paddock: createClient({ ...options, retries: 0, readsWake: false }) };
}

function report(problem: unknown): undefined {
  signInProblem.value = problem;
}

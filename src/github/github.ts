import * as z from "zod";
import { appTokenRequestFor } from "../policy/github-app.ts";
import { apiRoot, gitHubHost } from "../policy/github-site.ts";
import { type Rule, type RuleBook, targetOf } from "../policy/rule.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { withToken } from "./app.ts";
import { askGitHub, type GitHubApi, type Write } from "./ask.ts";
import { bearer, sendDirectly } from "./direct.ts";

const PAGE_ITEMS = 100;

/** Every page of a list, up to the limit. `page` is a schema that gives one page's items. */
export async function listAll<Item>(api: GitHubApi, path: string, page: z.ZodType<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (let number = 1; items.length < limits.gitHubListItems; number++) {
    const query = `${path.includes("?") ? "&" : "?"}per_page=${PAGE_ITEMS}&page=${number}`;
    const more = await askGitHub(api, `${path}${query}`, page);
    items.push(...more);
    if (more.length < PAGE_ITEMS) break;
  }
  return items;
}

/** An owner's GitHub, reached as its `github` egress rule says: with its app, or else with the rule's token. */
export class GitHub implements GitHubApi {
  readonly host: string;
  readonly root: string;
  readonly rule: Rule;

  constructor(book: RuleBook) {
    const rule = book.get("github");
    if (!rule) throw new Error("Every rule book has a github rule.");
    this.rule = rule;
    this.host = gitHubHost(book);
    this.root = apiRoot(this.host);
  }

  get hasCredential(): boolean {
    return this.rule.app !== undefined || this.rule.credentials.length > 0;
  }

  /** Where the rule sends calls to the API. */
  get upstreamRoot(): string {
    return targetOf(this.rule, new URL(this.root)).replace(/\/$/, "");
  }

  urlOf(repo: string): string {
    return `https://${this.host}/${repo}`;
  }

  async send(request: Request): Promise<Response> {
    const { app, credentials, unusable, grantAdvice } = this.rule;
    if (!this.hasCredential) {
      const way =
        unusable ?? grantAdvice ?? "Run `paddock github connect`, or store a token in the github egress rule.";
      throw new PaddockError("missing_credential", `Paddock has no token for GitHub. ${way}`);
    }
    const url = new URL(request.url);
    const leaving = new Request(targetOf(this.rule, url), request);
    const send = (token?: string): Promise<Response> => sendDirectly(leaving, token ? [bearer(token)] : credentials);
    const wanted = app && appTokenRequestFor(app, url);
    return wanted ? withToken(wanted, send) : send();
  }

  ask<Reply extends z.ZodType>(path: string, reply: Reply, write?: Write): Promise<z.output<Reply>> {
    return askGitHub(this, path, reply, write);
  }

  list<Item extends z.ZodType>(path: string, item: Item): Promise<z.output<Item>[]> {
    return listAll(this, path, z.array(item));
  }
}

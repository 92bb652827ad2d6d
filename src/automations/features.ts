import type { Lifecycle } from "agents/lifecycle";
import { ownClient } from "../client/own-client.ts";
import type { Env } from "../env.ts";
import { GitHub } from "../github/github.ts";
import { Database } from "../objects/database.ts";
import { Jobs } from "../objects/jobs.ts";
import { registryOf } from "../registry/registry.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { record } from "../trail/recorder.ts";
import { Catalog } from "./catalog.ts";
import { Definitions } from "./definitions.ts";
import { carryOut } from "./github/carry-out.ts";
import { Connection } from "./github/connection.ts";
import { Deliveries } from "./github/deliveries.ts";
import { Inbox } from "./github/inbox.ts";
import { plan } from "./github/planner.ts";
import { Reporter } from "./github/reporter.ts";
import { Threads } from "./github/threads.ts";
import { Runs } from "./runs.ts";
import type { Services } from "./services.ts";
import { Spending } from "./spending.ts";
import { Work } from "./work.ts";

export interface Features {
  readonly catalog: Catalog;
  readonly connection: Connection;
  readonly inbox: Inbox;
  readonly deliveries: Deliveries;
  readonly reporter: Reporter;
}

export function wireAutomations(ctx: DurableObjectState, env: Env, lifecycle: Pick<Lifecycle, "use">): Features {
  const owner = String(ctx.id.name);
  const database = new Database(ctx.storage);
  const paddock: Services["paddock"] = (actor) => ownClient(ctx.exports, { owner, actor });
  const sources = { env, exports: ctx.exports, registry: registryOf(env, owner) };
  const github = async (): Promise<GitHub> => new GitHub(await loadRuleBook(sources, owner));
  const refused: Services["refused"] = (actor, asked, { code, message }) => {
    const summary = `${asked}. ${message}`;
    record(env, owner, { actor, via: "trigger", operation: "runAutomation", summary, outcome: "refused", code });
  };
  const services: Services = { database, paddock, github, refused, jobs: new Jobs() };

  const spending = new Spending(database);
  const runs = new Runs(database, spending);
  const work = new Work({ paddock, runs, spending });
  const parts = {
    ...services,
    spending,
    runs,
    work,
    definitions: new Definitions(database),
    threads: new Threads(database),
  };
  const reporter = new Reporter(parts);
  const connection = new Connection({ env, owner, database });
  const deliveries = new Deliveries(database);
  const inbox = new Inbox({
    ...{ jobs: services.jobs, connection, deliveries },
    plan: (event) => plan(parts, event),
    carryOut: (action, context) => carryOut({ ...parts, reporter }, action, context),
  });
  const catalog = new Catalog(parts);
  lifecycle.use(services.jobs);
  return { catalog, connection, inbox, deliveries, reporter };
}

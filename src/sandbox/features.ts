import type { Lifecycle } from "agents/lifecycle";
import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { EventLog } from "../objects/event-log.ts";
import { Jobs } from "../objects/jobs.ts";
import { agentsOf } from "../protocol/agent-table.ts";
import { registryOf } from "../registry/registry.ts";
import type { Spender } from "../usage/daily-totals.ts";
import type { WorkerExports } from "./base-services.ts";
import { CheckpointRecords } from "./checkpoint-records.ts";
import { Checkpoints } from "./checkpoints/checkpoints.ts";
import { Commands } from "./commands/commands.ts";
import { CreationLease } from "./creation-lease.ts";
import { SandboxEgress } from "./egress/sandbox-egress.ts";
import { Environment } from "./environment/environment.ts";
import { Files } from "./files/files.ts";
import { Harness } from "./machine/harness.ts";
import { Machine } from "./machine/machine.ts";
import { Platform } from "./machine/platform.ts";
import { OwnerLimitsSync } from "./owner-limits-sync.ts";
import { Previews } from "./previews/previews.ts";
import { Processes } from "./processes/processes.ts";
import { Profile } from "./profile.ts";
import { type RecordFields, SandboxRecord } from "./record.ts";
import { Repository } from "./repository/repository.ts";
import type { Services } from "./services.ts";
import { Sessions } from "./sessions/sessions.ts";
import { Terminals } from "./terminals/terminals.ts";
import { TokenWatch } from "./token-watch.ts";
import { ContainerTime } from "./usage/container-time.ts";
import { spenderOf } from "./usage/spender.ts";
import { Spending } from "./usage/spending.ts";

export interface Features {
  readonly creation: CreationLease;
  readonly profile: Profile;
  readonly machine: Machine;
  readonly events: EventLog;
  readonly checkpoints: Checkpoints;
  readonly commands: Commands;
  readonly processes: Processes;
  readonly terminals: Terminals;
  readonly files: Files;
  readonly previews: Previews;
  readonly limits: OwnerLimitsSync;
  readonly repository: Repository;
  readonly environment: Environment;
  readonly egress: SandboxEgress;
  readonly spending: Spending;
  readonly containerTime: ContainerTime;
  readonly sessions: Sessions;
}

interface Host {
  readonly ctx: DurableObjectState;
  readonly env: Env;
  readonly lifecycle: Pick<Lifecycle, "use">;
  destroy(): Promise<void>;
}

/** Builds a sandbox's features and gives each what it asks for. `fields` are given only at its creation. */
export function wireFeatures({ ctx, env, lifecycle, destroy }: Host, fields?: RecordFields): Features {
  const database = new Database(ctx.storage);
  const record = new SandboxRecord(database, fields);
  const { owner, id: sandboxId } = record.value;
  const exports = ctx.exports as unknown as WorkerExports;
  const jobs = new Jobs();
  const startUp: Parameters<Services["onStart"]>[0][] = [];
  const base = {
    env,
    exports,
    database,
    record,
    jobs,
    registry: registryOf(env, owner),
    events: new EventLog(database),
    checkpointRecords: new CheckpointRecords(),
    onStart: (work: (typeof startUp)[number]) => void startUp.push(work),
  };
  const platform = new Platform({ container: ctx.container, env, exports, identity: { owner, sandboxId } });
  const machine = new Machine({ ...base, platform });
  const services: Services = { ...base, machine };
  const harness = new Harness(machine);

  const tokens = new TokenWatch(services);
  const checkpoints = new Checkpoints(services);
  const processes = new Processes(services);
  // Before egress, whose variables must win over the environment's.
  const environment: Environment = new Environment({
    ...services,
    checkout: {
      finishInstall: (path) => repository.finishInstall(path),
      asSetUp: (path, work) => repository.asSetUp(path, work),
    },
  });
  const repository = new Repository({ ...services, processes, environment: environment.base });
  const spender = (): Spender => spenderOf(record.value, repository.remotes());
  const spending: Spending = new Spending({ ...services, spender, onSpent: () => profile.publishSoon() });
  const egress = new SandboxEgress({ ...services, repository, spending });
  const sessions = new Sessions({
    ...services,
    agents: () => agentsOf(services.env),
    harness,
    egress,
    spending,
    repository,
    environment,
  });
  const previews = new Previews({ ...services, tokens });
  const profile = new Profile({
    ...services,
    destroy,
    countWaitingRequests: () => sessions.countWaitingRequests(),
    usage: () => spending.usage(),
    remotes: () => repository.remotes(),
  });
  const features = {
    machine,
    events: services.events,
    checkpoints,
    processes,
    repository,
    environment,
    egress,
    spending,
    containerTime: new ContainerTime({ ...services, spender }),
    sessions,
    creation: new CreationLease({ ...services, destroy }),
    profile,
    commands: new Commands({ ...services, repository, environment }),
    terminals: new Terminals({ ...services, tokens }),
    files: new Files(services),
    previews,
    limits: new OwnerLimitsSync({ ...services, previews }),
  };

  lifecycle
    .use(jobs)
    .use(harness)
    .use({
      onStart: async () => {
        for (const work of startUp) await work();
      },
    });
  return features;
}

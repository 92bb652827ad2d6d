import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { type RemoteFeatures, remoteFeatures } from "../objects/features.ts";
import { type Answers, OwnerObject } from "../objects/owner-object.ts";
import { CheckpointIndex } from "./checkpoints.ts";
import { GitHubAppRecord } from "./github-app.ts";
import { IdempotencyKeys } from "./idempotency.ts";
import { Logins } from "./logins.ts";
import { OwnerStatus } from "./owner-status.ts";
import { People } from "./people.ts";
import { PolicyStore } from "./policy.ts";
import { Rules } from "./rules.ts";
import { SandboxIndex } from "./sandboxes.ts";
import { SaveHolds } from "./saves.ts";
import { CommitSigner } from "./signing-key.ts";
import { TaskBases } from "./task-bases.ts";
import { TaskQueue } from "./task-queue.ts";
import { TaskIndex } from "./tasks.ts";
import { Tokens } from "./tokens.ts";
import { WarmStarts } from "./warm-starts.ts";

interface Features {
  readonly status: OwnerStatus;
  readonly tokens: Tokens;
  readonly people: People;
  readonly sandboxes: SandboxIndex;
  readonly saves: SaveHolds;
  readonly checkpoints: CheckpointIndex;
  readonly warmStarts: WarmStarts;
  readonly tasks: TaskIndex;
  readonly taskQueue: TaskQueue;
  readonly taskBases: TaskBases;
  readonly rules: Rules;
  readonly logins: Logins;
  readonly policy: PolicyStore;
  readonly gitHubApp: GitHubAppRecord;
  readonly signingKey: CommitSigner;
  readonly idempotency: IdempotencyKeys;
}

export type RemoteRegistry = RemoteFeatures<Features>;

export function registryOf(env: Pick<Env, "REGISTRIES">, owner: string): RemoteRegistry {
  return remoteFeatures(() => env.REGISTRIES.getByName(owner));
}

/** All that belongs to one owner and to no one sandbox. */
export class Registry extends OwnerObject<Features> {
  // A deleted owner's tokens may be tried for years.
  protected override readonly whileEmpty: Answers = {
    tokens: { use: () => undefined, renew: () => ({ outcome: "ended" }), revokeByHash: () => undefined },
  };

  protected wire(): Features {
    const database = new Database(this.ctx.storage);
    const services = { database, env: this.env, owner: this.owner };
    const status = new OwnerStatus(services);
    const tokens = new Tokens(services);
    const saves = new SaveHolds(services);
    const checkpoints = new CheckpointIndex({ ...services, saves });
    const sandboxes = new SandboxIndex({ database, status, saves, tokens });
    const rules = new Rules(services);
    const tasks = new TaskIndex(services);
    return {
      status,
      tokens,
      people: new People({ database, tokens }),
      saves,
      checkpoints,
      sandboxes,
      tasks,
      taskQueue: new TaskQueue({ tasks, sandboxes }),
      taskBases: new TaskBases({ ...services, checkpoints }),
      warmStarts: new WarmStarts({ ...services, saves }),
      rules,
      logins: new Logins({ ...services, rules }),
      gitHubApp: new GitHubAppRecord(services),
      signingKey: new CommitSigner(services),
      policy: new PolicyStore(services),
      idempotency: new IdempotencyKeys(services),
    };
  }
}

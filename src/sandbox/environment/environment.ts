import { Mutex } from "async-mutex";
import type { EnvironmentReport } from "../../protocol/api/environment.ts";
import { hasAdditions, joinAdditions, suggestedFields } from "../../protocol/environment/additions.ts";
import { type Additions, additions, type ResolvedEnvironment } from "../../protocol/environment/environment.ts";
import { condaName } from "../../protocol/environment/tools.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { plainText, quoted } from "../../protocol/untrusted-output.ts";
import { validate } from "../../protocol/validate.ts";
import type { Services } from "../services.ts";
import { Base } from "./base.ts";
import { Preparation, type PreparationNeeds } from "./preparation.ts";
import { EnvironmentRecord } from "./record.ts";
import { StepLog } from "./step-log.ts";
import { Steps } from "./steps.ts";

type Needs = PreparationNeeds & Pick<Services, "database" | "record" | "registry" | "checkpointRecords">;

/** A sandbox's Debian packages, tools, set-up, services and variables. */
export class Environment {
  /** Builds it for a new sandbox or checkout. */
  readonly base: Base;
  readonly #needs: Needs;
  readonly #record: EnvironmentRecord;
  readonly #log: StepLog;
  readonly #preparation: Preparation;
  readonly #adding = new Mutex();

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#record = new EnvironmentRecord(needs);
    this.#log = new StepLog(needs.database);
    this.#preparation = new Preparation(needs, this.#record, this.#log);
    this.base = new Base({ ...needs, environment: this.#record, log: this.#log, preparation: this.#preparation });
    needs.machine.observe({
      environment: async () => ({ ...this.resolved().env, ...needs.record.value.settings.env }),
    });
  }

  resolved(): ResolvedEnvironment {
    return this.#record.resolved();
  }

  /** For a new sandbox that has no repository. */
  provision(): Promise<void> {
    return this.base.provision();
  }

  async report(): Promise<EnvironmentReport> {
    const resolved = this.resolved();
    const { added, source } = this.#record.value;
    const names = Object.keys(resolved.services);
    const daemon = names.length > 0 ? await this.#needs.machine.ifRunning() : undefined;
    const states = (await daemon?.call("environment/services")) ?? [];
    const steps = this.#log.list();
    const services = names.map((name) => {
      const logged = steps.find((step) => step.name === `service ${name}`)?.untrustedOutput ?? "";
      const { running = false, output = logged } = states.find((each) => each.name === name) ?? {};
      return { name, running, untrustedOutput: plainText(output) };
    });
    const suggestion = hasAdditions(added) ? suggestedFields(source?.file ?? {}, added) : undefined;
    return { ...this.#preparation.current(), leftOut: source?.leftOut, resolved, added, suggestion, services, steps };
  }

  /** What a command waits for. It then runs even if the environment has failed, so that someone can look into why. */
  async settle(): Promise<void> {
    await this.#preparation.settle();
  }

  async prepare(): Promise<EnvironmentReport> {
    const { failure } = await this.#preparation.renew();
    if (failure) throw new PaddockError("setup_failed", failure);
    return this.report();
  }

  /** Refuses a turn in an environment that has never worked. If it has worked and then broken, this returns a notice for the agent. */
  async beforeTurn(): Promise<string | undefined> {
    const { status, failure } = await this.#preparation.renew();
    if (status === "pending") return "The setup command and the services have not run, as they need the dependencies.";
    const { leftOut } = this.#record.value.source ?? {};
    if (!failure) return leftOut && noticeOf(leftOut, "If the task needs one, try `paddock-tool add`.");
    if (this.#record.value.provenInputs !== this.#record.inputs()) throw new PaddockError("setup_failed", failure);
    return noticeOf(failure, "It is tried again before each turn and check.");
  }

  async stopServices(): Promise<void> {
    if (Object.keys(this.resolved().services).length === 0) return;
    await this.settle();
    await this.#needs.machine.use((daemon) => new Steps(daemon, this.#log).stopServices());
  }

  /**
   * Installs more packages and tools. It does not wait for the rest of the environment, because the set-up command may be
   * the caller. A request from the container is `passive`: it does not wake a sandbox that has stopped since.
   */
  add(request: Additions, { passive = false } = {}): Promise<void> {
    const { machine, events } = this.#needs;
    return this.#adding.runExclusive(async () => {
      const asked = this.#withoutPresentTools(request);
      if (!hasAdditions(asked)) return;
      const added = validate(additions, joinAdditions(this.#record.value.added, asked));
      await machine.use(
        async (daemon) => {
          const steps = new Steps(daemon, this.#log);
          await steps.installPackages(asked.packages);
          if (Object.keys(asked.tools).length > 0) await steps.installTools(this.#record.tools(added));
        },
        { passive },
      );
      const { isBlank: wasBlank } = this.#record;
      this.#record.update({ added });
      events.emit({ type: "environment.added", added: asked });
      // From now on it has an environment, which must be prepared at every wake.
      if (wasBlank) await this.settle();
    });
  }

  /** To ask for a tool without a version must not undo the repository's choice of one. */
  #withoutPresentTools({ packages, tools }: Additions): Additions {
    const present = Object.keys(this.#record.tools().tools).map(condaName);
    const isNew = ([name, version]: [string, string]): boolean =>
      version !== "latest" || !present.includes(condaName(name));
    return { packages, tools: Object.fromEntries(Object.entries(tools).filter(isNew)) };
  }
}

/** The first line of a failure is Paddock's, and the rest is a program's output. */
function noticeOf(failure: string, advice: string): string {
  const [cause, ...output] = failure.split("\n");
  return `${cause} ${advice}\n${quoted(output.join("\n"))}`;
}

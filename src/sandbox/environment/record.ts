import { createHash } from "node:crypto";
import { Stored } from "../../objects/stored.ts";
import type { EnvironmentReport } from "../../protocol/api/environment.ts";
import type { ToolsInstall } from "../../protocol/daemon/environment.ts";
import { joinPackages } from "../../protocol/environment/additions.ts";
import type {
  Additions,
  DetectedEnvironment,
  EnvironmentSettings,
  ResolvedEnvironment,
} from "../../protocol/environment/environment.ts";
import { mergeTools, resolveEnvironment } from "../../protocol/environment/resolve.ts";
import { condaName } from "../../protocol/environment/tools.ts";
import { plainText } from "../../protocol/untrusted-output.ts";
import type { Services } from "../services.ts";

const BROWSER_PACKAGES = ["chromium-headless-shell", "fonts-liberation"];

export const NO_ADDITIONS: Additions = { packages: [], tools: {} };

/** What a checkout's starting commit asked for. It is read once, so no later change of the files alters it. */
export interface Source {
  readonly path: string;
  /** A clone's starting commit. Its disk may come from another commit's warm start, so the set-up command runs once for each commit. */
  readonly commit?: string | undefined;
  readonly file?: EnvironmentSettings | undefined;
  readonly detected?: DetectedEnvironment | undefined;
  /** Why the files could not be read. */
  readonly problem?: string | undefined;
  readonly hasFile: boolean;
  /** False if its `paddock.json` may not be read. */
  readonly trusted?: boolean | undefined;
  /** Which of the detected tools could not be had, and why. */
  readonly leftOut?: string | undefined;
}

/** What a checkpoint holds of the environment. */
interface InCheckpoint {
  readonly format: 1;
  readonly source?: Source | undefined;
  readonly added: Additions;
  /** The `inputs()` with which it was last ready. If it fails with the same ones, the work broke it and the settings are good. */
  readonly provenInputs?: string | undefined;
}

export interface Outcome extends Pick<EnvironmentReport, "status" | "failure"> {
  readonly bootId: string | undefined;
  readonly inputs: string;
}

type State = InCheckpoint & { readonly outcome?: Outcome | undefined };

/** What a sandbox's environment is, and what has become of it. */
export class EnvironmentRecord extends Stored<State> {
  readonly #sandbox: Services["record"];

  constructor({ database, record, checkpointRecords }: Pick<Services, "database" | "record" | "checkpointRecords">) {
    super(database, "environment", { format: 1, added: NO_ADDITIONS });
    this.#sandbox = record;
    checkpointRecords.add("environment", {
      pack: (): State => ({ ...this.value, outcome: undefined }),
      unpack: (packed) => this.update({ source: undefined, provenInputs: undefined, ...(packed as InCheckpoint) }),
    });
  }

  /** Whether a `paddock.json` or the caller gave an environment. Otherwise it has only what version files imply. */
  get isConfigured(): boolean {
    return this.#sandbox.value.settings.environment !== undefined || Boolean(this.value.source?.hasFile);
  }

  /** Whether there is nothing to do, and never has been. */
  get isBlank(): boolean {
    const { source, added, outcome } = this.value;
    const tools = { ...source?.detected?.tools, ...added.tools };
    return !(this.isConfigured || outcome || this.problem || added.packages[0] || Object.keys(tools)[0]);
  }

  /** Why the checkout's files cannot be followed. A version file does not count if its tool is set elsewhere. */
  get problem(): string | undefined {
    const { problem, file, detected } = this.value.source ?? {};
    const chosen = Object.keys({ ...file?.tools, ...this.#sandbox.value.settings.environment?.tools }).map(condaName);
    const [, why] =
      Object.entries(detected?.unreadable ?? {}).find(([tool]) => !chosen.includes(condaName(tool))) ?? [];
    return problem ?? (why && plainText(why));
  }

  resolved(): ResolvedEnvironment {
    const { source } = this.value;
    return resolveEnvironment(
      { tools: source?.detected?.tools },
      source?.file,
      this.#sandbox.value.settings.environment,
    );
  }

  /** A hash of all that decides what a base holds, the checkout apart. */
  inputs(): string {
    const { check: _, ...resolved } = this.resolved();
    return createHash("sha256")
      .update(JSON.stringify([resolved, this.value.source?.detected?.exact, this.problem]))
      .digest("hex");
  }

  packages(added = this.value.added): string[] {
    const { packages, browser } = this.resolved();
    return joinPackages(packages, browser ? BROWSER_PACKAGES : [], added.packages);
  }

  tools(added = this.value.added): ToolsInstall {
    const tools = mergeTools(this.resolved().tools, added.tools);
    const { tools: detected = {}, exact = {} } = this.value.source?.detected ?? {};
    // A version file's pin no longer counts once someone has chosen another version.
    return {
      tools,
      exact: Object.fromEntries(Object.entries(exact).filter(([name]) => tools[name] === detected[name])),
    };
  }
}

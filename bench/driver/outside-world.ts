import { Readable } from "node:stream";
import { startGitHost } from "../../scripts/mocks/git-host.ts";
import { startNpmRegistry } from "../../scripts/mocks/npm-registry.ts";
import { startUpstream } from "../../scripts/mocks/upstream.ts";
import { useScriptedModel } from "../../scripts/scripted-model/rules.ts";
import { type ScriptedModel, startScriptedModel } from "../../scripts/scripted-model/server.ts";
import type { PaddockClient } from "../../src/client/index.ts";
import { sampleProject } from "./sample-project.ts";

export const DOWNLOAD_MEGABYTES = 200;

export interface OutsideWorld {
  readonly model: ScriptedModel;
  /** Where the baseline's bare entrypoint sends each host. */
  readonly upstreams: Record<string, { url: string; authorization?: string }>;
  addRules(paddock: PaddockClient): Promise<void>;
  /** Makes the sample repository at the first call, and returns its URL. */
  repository(): Promise<string>;
  close(): Promise<unknown>;
}

/** A model, a git host, a registry and a plain server, all on loopback. */
export async function startOutsideWorld(): Promise<OutsideWorld> {
  const megabyte = Buffer.alloc(1_000_000);
  const [model, git, registry, plain] = await Promise.all([
    startScriptedModel(),
    startGitHost(),
    startNpmRegistry({ host: "registry.test" }),
    startUpstream(({ url }, response) => {
      response.setHeader("content-type", url.startsWith("/json") ? "application/json" : "application/octet-stream");
      if (url !== "/large") return void response.end("{}");
      response.writeHead(200, { "content-length": DOWNLOAD_MEGABYTES * megabyte.length });
      Readable.from(Array.from({ length: DOWNLOAD_MEGABYTES }, () => megabyte)).pipe(response);
    }),
  ]);
  const credential = { value: "made-up-token", header: "authorization", scheme: "bearer" } as const;
  let created: Promise<string> | undefined;
  return {
    model,
    upstreams: {
      "mock.test": { url: plain.url, authorization: `Bearer ${credential.value}` },
      "git.test": { url: git.url, authorization: `Bearer ${git.token}` },
      "registry.test": { url: registry.url },
    },
    async addRules(paddock) {
      await useScriptedModel(paddock, model);
      await paddock.putEgressRule({ name: "mock", hosts: ["mock.test"], upstream: plain.url, credential });
      await paddock.putEgressRule({ ...git.rule("git", ["git.test"]), git: {} });
      await paddock.putEgressRule(registry.rule);
    },
    async repository() {
      created ??= sampleProject(registry).then((files) => git.create("acme/sample", files));
      await created;
      return "https://git.test/acme/sample";
    },
    close: () => Promise.all([model, git, registry, plain].map((each) => each.close())),
  };
}

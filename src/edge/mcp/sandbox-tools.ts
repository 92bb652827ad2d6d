import * as z from "zod";
import { paddockRoutes, sandboxRoutes } from "../../protocol/api/index.ts";
import { inSandbox, tool } from "./tool.ts";

const creation = paddockRoutes.createSandbox.input.shape;

export const sandboxTools = {
  create_sandbox: tool({
    title: "Create a sandbox",
    description:
      "Start a Linux sandbox with Node.js and git, empty or with a repository cloned into /workspace. " +
      "It reaches only model providers and package registries, unless `allowHosts` names more. " +
      "Commands in it can install more with `sudo apt-get install -y <package>` and `paddock-tool add <conda-forge package>`.",
    effect: "adds",
    input: z
      .strictObject({
        name: creation.name,
        repo: z.string().optional().describe("`owner/repo` on GitHub, or an https URL."),
        ref: z.string().optional().describe("A branch, a tag or a commit of `repo`."),
        environment: creation.environment,
        allowHosts: z.array(z.string()).optional().describe("Such as example.com or *.example.com."),
      })
      .refine(({ repo, ref }) => repo !== undefined || ref === undefined, "ref: needs a repo."),
    async run(paddock, { name, repo, ref, environment, allowHosts }) {
      const created = await paddock.createSandbox({
        name,
        repo: repo === undefined ? undefined : { url: repo, ref },
        environment,
        egress: allowHosts && { allow: allowHosts },
      });
      return { id: created.id, name: created.name, state: created.state, checkouts: created.checkouts };
    },
  }),

  list_sandboxes: tool({
    title: "List sandboxes",
    description: "List the sandboxes that you can reach, newest first. A sleeping one wakes when it is used.",
    effect: "reads",
    input: paddockRoutes.listSandboxes.input.pick({ cursor: true }),
    async run(paddock, paging) {
      const { sandbox } = await paddock.whoAmI();
      const page = sandbox ? { items: [await paddock.sandbox(sandbox).get()] } : await paddock.listSandboxes(paging);
      return { ...page, items: page.items.map(({ id, name, state, createdAt }) => ({ id, name, state, createdAt })) };
    },
  }),

  allow_hosts: tool({
    title: "Allow hosts",
    description:
      "Let a sandbox reach more hosts, with no credential, or with `remove` stop it. The other hosts stay as they are. " +
      "The sandbox can send its files to any host that it may reach, so allow only those that the user trusts.",
    effect: "changes",
    input: sandboxRoutes.allowHosts.input.extend({ ...inSandbox, remove: z.boolean().optional() }),
    run: (paddock, { sandbox, hosts, remove }) =>
      paddock.sandbox(sandbox)[remove ? "disallowHosts" : "allowHosts"]({ hosts }),
  }),

  delete_sandbox: tool({
    title: "Delete a sandbox",
    description: "Delete a sandbox and all its files, for good. An idle one sleeps by itself and need not be deleted.",
    effect: "changes",
    input: z.strictObject(inSandbox),
    async run(paddock, { sandbox }) {
      await paddock.sandbox(sandbox).delete();
      return { deleted: sandbox };
    },
  }),
};

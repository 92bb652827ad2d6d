import { readWranglerConfig } from "../../../scripts/local/wrangler-config.ts";

/** An owner with one of everything that needs no container. Each credential has "made-up" in it. */
export async function furnished(world) {
  const team = await world.newTeam({ app: true });
  const { owner, paddock } = team;
  await paddock.putPerson({ who: "ann@acme.test", role: "admin" });
  await paddock.putPolicy({ defaults: { env: { DATABASE_URL: "made-up-password" } } });
  await paddock.putPrice({ model: "our-model", input: 1, output: 2 });
  await paddock.createSigningKey();
  await paddock.grantEgressRule({ owner, rule: "npm" });
  await paddock.putAutomation({ name: "nightly", on: { cron: "@daily" }, task: { prompt: "Update." } });
  const webhook = await paddock.putWebhook({ name: "ci", url: `${world.github.url}/made-up`, events: ["task.done"] });
  const { token } = await paddock.createToken({ idempotencyKey: "once" });
  const images = [{ mediaType: "image/png", data: "iVBORw0KGgo=" }];
  const task = await paddock.createTask({ prompt: `Work for ${owner}.`, images });
  return { ...team, token, task, webhookSecret: webhook.secret };
}

/**
 * All that the Worker stores: each table of each object of every class in wrangler.jsonc, and each key in R2.
 * An object that this wakes does not know its name, so restart the Worker before you call it again.
 */
export async function everythingStored({ worker }) {
  const found = [];
  for (const { name: binding } of (await readWranglerConfig()).durable_objects.bindings) {
    for (const id of await worker.listDurableObjectIds(binding)) {
      const storage = await worker.getDurableObjectStorage(binding, { id });
      const tables = await storage.exec("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'");
      for (const { name } of tables)
        found.push({
          place: `${binding} ${id} ${name}`,
          text: JSON.stringify(await storage.exec(`SELECT * FROM ${name}`)),
        });
    }
  }
  const { BACKUPS } = await worker.getEnv();
  for (const { key } of (await BACKUPS.list()).objects)
    found.push({ place: `R2 ${key}`, text: await (await BACKUPS.get(key)).text() });
  return found;
}

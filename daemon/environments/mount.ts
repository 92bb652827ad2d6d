import { Mutex } from "async-mutex";
import type { Daemon } from "../feature.ts";
import { installPackages } from "./packages.ts";
import { Services } from "./services.ts";
import { isSetUp, runSetUp } from "./set-up.ts";
import { installTools } from "./tools.ts";

export function mountEnvironments(daemon: Daemon): void {
  const { routes, environment, activity } = daemon;
  const services = new Services(environment);

  /** A step goes on if its caller is cut off. The caller's next call waits for it, and finds it done. */
  function oneAtATime(): <T>(step: () => Promise<T>) => Promise<T> {
    const lock = new Mutex();
    return (step) => lock.runExclusive(step).finally(activity.hold());
  }
  // Three locks, because a set-up command or a service may ask for a package.
  const [installing, settingUp, serving] = [oneAtATime(), oneAtATime(), oneAtATime()];

  routes.on("environment/installPackages", ({ packages }) => installing(() => installPackages(packages)));
  routes.on("environment/installTools", (request) => installing(() => installTools(environment, request)));
  routes.on("environment/isSetUp", isSetUp);
  routes.on("environment/setUp", (setUp) => settingUp(() => runSetUp(daemon, setUp)));
  routes.on("environment/startService", (settings) => serving(() => services.start(settings)));
  routes.on("environment/stopServices", () => serving(() => services.stop()));
  routes.on("environment/services", () => services.states());
}

import type { JSX } from "preact";
import type { Checkout } from "../../protocol/api/repository.ts";
import { link, route } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Notice } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

export function InstallNotice({ path, install }: Checkout): JSX.Element | null {
  const { sandbox, record } = useSandbox();
  const failed = install?.status === "failed" || install?.incomplete;
  if (!install || (!failed && ["installed", "none"].includes(install.status))) return null;
  const log = link(["sandboxes", record.id, "processes"], { ...route.value.params, process: install.process });
  return (
    <Notice tone={failed ? "warn" : "idle"}>
      <span class="grow">
        {failed
          ? `The dependencies in ${path} did not ${install.incomplete ? "all " : ""}install: ${install.reason}.`
          : `The dependencies in ${path} are being installed. The agent starts when they are.`}
      </span>
      {install.process && <a href={log}>See the log</a>}
      {failed && <ActionButton verb="Install again" run={() => sandbox.installDependencies({ path })} />}
    </Notice>
  );
}

import type { ComponentType, JSX } from "preact";
import { Activity } from "./activity/page.tsx";
import { Automations } from "./automations/page.tsx";
import { GitHub } from "./github/page.tsx";
import { Location } from "./location/page.tsx";
import { OwnerData } from "./operating/data.tsx";
import { Overview } from "./operating/overview.tsx";
import { SecretKey } from "./operating/secret-key.tsx";
import { Owners } from "./people/owners.tsx";
import { People } from "./people/people.tsx";
import { Tokens } from "./people/tokens.tsx";
import { Policy } from "./policy/page.tsx";
import { Providers } from "./providers/page.tsx";
import { Rules } from "./rules/page.tsx";
import { Sandboxes } from "./sandbox/list.tsx";
import { Signing } from "./signing-key/page.tsx";
import { may, type Right } from "./state/account.ts";
import { link, route } from "./state/route.ts";
import { useTitle } from "./state/title.ts";
import { Tasks } from "./tasks/list.tsx";
import { UsagePage } from "./usage/page.tsx";
import { Prices } from "./usage/prices.tsx";
import { Webhooks } from "./webhooks/page.tsx";

/** A page of the owner's. Its address is its title: `#/signing-key` for "Signing key". */
interface Section {
  readonly title: string;
  readonly Screen: ComponentType;
  /** Who has a link to it. By default everyone. */
  readonly needs?: Right;
}

const WORK: readonly [Section, ...Section[]] = [
  { title: "Tasks", Screen: Tasks },
  { title: "Sandboxes", Screen: Sandboxes },
  { title: "Automations", Screen: Automations },
  { title: "Usage", Screen: UsagePage },
  { title: "Activity", Screen: Activity },
  { title: "Overview", Screen: Overview, needs: "admin" },
];

const SETTINGS: readonly [Section, ...Section[]] = [
  // The first is the one that "Settings" opens.
  { title: "Providers", Screen: Providers },
  { title: "Prices", Screen: Prices },
  { title: "GitHub", Screen: GitHub },
  { title: "Signing key", Screen: Signing },
  { title: "Webhooks", Screen: Webhooks },
  { title: "Rules", Screen: Rules },
  { title: "Policy", Screen: Policy },
  { title: "Location", Screen: Location },
  { title: "People", Screen: People },
  { title: "Tokens", Screen: Tokens },
  { title: "Data", Screen: OwnerData, needs: "admin" },
  { title: "Owners", Screen: Owners, needs: "deployment" },
  { title: "Secret key", Screen: SecretKey, needs: "deployment" },
];

const nameOf = ({ title }: Section): string => title.toLowerCase().replaceAll(" ", "-");

export function Sections(): JSX.Element {
  const current = [...WORK, ...SETTINGS].find((each) => nameOf(each) === route.value.path[0]) ?? WORK[0];
  const isSetting = SETTINGS.includes(current);
  const linkTo = (section: Section, text = section.title, isCurrent = section === current): JSX.Element => (
    <a key={text} href={link([nameOf(section)])} aria-current={isCurrent}>
      {text}
    </a>
  );
  const linksTo = (all: readonly Section[]): JSX.Element[] =>
    all.filter(({ needs = "viewer" }) => may(needs)).map((each) => linkTo(each));
  useTitle(current.title);
  return (
    <main class="section stack">
      <nav class="row wrap" aria-label="Sections">
        {linksTo(WORK)}
        {linkTo(SETTINGS[0], "Settings", isSetting)}
      </nav>
      {isSetting && (
        <nav class="row wrap" aria-label="Settings">
          {linksTo(SETTINGS)}
        </nav>
      )}
      <h1>{current.title}</h1>
      <current.Screen />
    </main>
  );
}

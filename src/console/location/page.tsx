import type { JSX } from "preact";
import { LOCATIONS, type Location as Region } from "../../protocol/api/owners.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useRead } from "../state/query.ts";
import { SelectField } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";

const REGIONS: Record<Region | "", string> = {
  "": "Near whoever creates them",
  wnam: "Western North America",
  enam: "Eastern North America",
  sam: "South America",
  weur: "Western Europe",
  eeur: "Eastern Europe",
  apac: "Asia-Pacific",
  "apac-ne": "Northeast Asia-Pacific",
  "apac-se": "Southeast Asia-Pacific",
  oc: "Oceania",
  afr: "Africa",
  me: "Middle East",
};

export function Location(): JSX.Element {
  const { paddock } = signedIn();
  const me = useRead(["location"], () => paddock.whoAmI(), POLLED);
  const choose: Submit = ({ region }) =>
    paddock.setLocation({ location: LOCATIONS.find((each) => each === region) ?? null });
  return (
    <Loaded query={me}>
      {({ location }) => (
        <>
          <p>
            Where new sandboxes run: {REGIONS[location ?? ""]}. Model providers refuse some countries. A sandbox that
            exists stays where it is.
          </p>
          <Form verb="Set region" needs="admin" kind="primary" onSubmit={choose} class="card">
            <SelectField name="region" label="Region" choices={REGIONS} usual={location ?? ""} />
          </Form>
        </>
      )}
    </Loaded>
  );
}

import type { peopleRoutes } from "../protocol/api/people.ts";
import type { Operations } from "./operation.ts";

export const peopleOperations: Operations<typeof peopleRoutes> = {
  listPeople: { scope: "owner", role: "viewer", handle: ({ registry }, paging) => registry.people.list(paging) },
  putPerson: {
    scope: "owner",
    role: "admin",
    trail: ({ who, role }) => `Give ${who} the role ${role}`,
    handle: ({ registry }, { who, role }) => registry.people.put(who, role),
  },
  removePerson: {
    scope: "owner",
    role: "admin",
    trail: ({ who }) => `Remove ${who}`,
    handle: ({ registry }, { who }) => registry.people.remove(who),
  },
};

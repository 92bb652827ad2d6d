import { hasIdentityProvider } from "../../client/sign-in.ts";
import { type Read, useRead } from "./query.ts";

export function useHasProvider(): Read<boolean> {
  return useRead(["provider"], () => hasIdentityProvider(location.origin));
}

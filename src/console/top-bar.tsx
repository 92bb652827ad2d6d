import type { JSX } from "preact";
import { type Account, leave } from "./state/account.ts";
import { forgetDrafts } from "./state/drafts.ts";
import { isDark, toggleTheme } from "./state/theme.ts";
import { Button } from "./ui/button.tsx";
import { Waiting } from "./waiting.tsx";

export function TopBar({ me }: { me: Account["me"] | undefined }): JSX.Element {
  const theme = isDark.value ? "light" : "dark";
  return (
    <header class="top-bar row">
      <a class="brand row" href="/#/">
        <img src="/assets/icon.svg" alt="" />
        Paddock
      </a>
      <nav class="row" aria-label="Site">
        {me && <Waiting />}
        <a href="/docs">API reference</a>
        {me && (
          <span class="owner clip" title={`You have the role ${me.role} in this owner`}>
            {[me.person, me.owner, me.readOnly && "read-only"].filter(Boolean).join(" · ")}
          </span>
        )}
        {me && (
          <Button kind="quiet" onClick={signOut}>
            Sign out
          </Button>
        )}
        <Button
          kind="quiet"
          icon={isDark.value ? "sun" : "moon"}
          label={`Use the ${theme} theme`}
          onClick={toggleTheme}
        />
      </nav>
    </header>
  );
}

function signOut(): Promise<void> {
  forgetDrafts();
  return leave();
}

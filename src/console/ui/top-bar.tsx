import type { ComponentChildren, JSX } from "preact";
import { isDark, toggleTheme } from "../state/theme.ts";
import { Button } from "./button.tsx";

export function TopBar({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <header class="top-bar row">
      <a class="brand row" href="/#/">
        <img src="/assets/icon.svg" alt="" />
        Paddock
      </a>
      <nav class="row" aria-label="Site">
        {children}
        <Button
          kind="quiet"
          icon={isDark.value ? "sun" : "moon"}
          label={`Use the ${isDark.value ? "light" : "dark"} theme`}
          onClick={toggleTheme}
        />
      </nav>
    </header>
  );
}

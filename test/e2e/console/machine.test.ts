import { expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { NETWORKS } from "./networks.ts";
import { consoleBrowser } from "./support.ts";

const paddock = newOwner();
const sandbox = await paddock.create();
const { token } = await paddock.createToken();
const browse = await consoleBrowser();

async function open(place, options) {
  const view = await browse(`/#token=${token}`, { at: `/sandboxes/${sandbox.id}/${place}`, ...options });
  const rows = () => view.page.locator(".xterm-rows > div").allTextContents();
  return {
    ...view,
    panel: view.page.getByRole("tabpanel"),
    screen: async () => (await rows()).map((row) => row.replaceAll("\xa0", " ").trimEnd()),
    focused: () => view.page.locator(".xterm-helper-textarea:focus").waitFor({ state: "attached" }),
  };
}

/** Draws more than a replay holds, then shows each key as curses understood it. */
const CURSES = `
import curses
def main(screen):
    screen.border()
    screen.addstr(1, 1, "drawn once")
    for frame in range(4000):
        for row in range(3, 9): screen.addstr(row, 1, "".join(chr(97 + (frame * column + row) % 26) for column in range(1, 40)))
        screen.refresh()
    screen.addstr(2, 1, "ready")
    while True: screen.addstr(2, 1, curses.keyname(screen.getch()).decode().ljust(12))
curses.wrapper(main)`;

test.each(NETWORKS)("a full-screen program comes back after a reload and a cut, on a %s network", async (network) => {
  await sandbox.createTerminal();
  const { id } = await sandbox.createTerminal({ argv: ["python3", "-c", CURSES] });
  await sandbox.createTerminal();
  const { page, screen, focused } = await open(`terminal?terminal=${id}`, { network });
  const status = () => expect.poll(async () => (await screen())[2]);
  await status().toMatch(/ready|KEY_RESIZE/);
  await focused();
  // Curses may tell of the first resize after one key, and never after two.
  await page.keyboard.type("xy");
  await status().toMatch(/^│y /);
  const before = await screen();
  expect(before[1]).toContain("drawn once");

  const sockets = [];
  await page.routeWebSocket(/socket$/, (socket) => sockets.push(socket.connectToServer()));
  await page.reload();
  await focused();
  await expect.poll(screen).toEqual(before);
  await page.keyboard.press("ArrowDown");
  await status().toContain("KEY_DOWN");

  await sockets[0].close();
  await expect.poll(() => sockets.length).toBe(2);
  await page.getByText("Reconnecting").waitFor({ state: "detached" });
  await page.keyboard.press("ArrowUp");
  await status().toContain("KEY_UP");
  expect((await screen()).slice(3)).toEqual(before.slice(3));
  await page.close();
  for (const each of (await sandbox.listTerminals()).items) await sandbox.deleteTerminal({ id: each.id });
});

test("less shows the same page and takes its arrow keys after a reload, however far it has been paged", async () => {
  const { id } = await sandbox.createTerminal({ argv: ["sh", "-c", "seq -f '%g '$(printf %060d 0) 9000 | less"] });
  const { page, screen, focused } = await open(`terminal?terminal=${id}`);
  const top = () => expect.poll(async () => Number.parseInt((await screen())[0], 10));
  await top().toBe(1);
  await focused();
  // It draws each of these lines, which is more than 256 KiB.
  await page.keyboard.type("5000j");
  await top().toBe(5001);
  await page.reload();
  await focused();
  await top().toBe(5001);
  await page.keyboard.press("ArrowDown");
  await top().toBe(5002);
  await sandbox.deleteTerminal({ id });
});

test("a terminal takes the keys, fits the window in use, asks before it closes and says when it has ended", async () => {
  const { page, see, press, screen, focused } = await open("terminal", { network: "lossy" });
  await press("Open a terminal");
  await focused();
  await page.reload();
  await focused();
  await page.keyboard.type("echo typed-$((6*7))\n");
  await see("typed-42");
  expect(await page.getByLabel("Prompt").inputValue()).toBe("");

  const rowCount = async () => (await screen()).length;
  const small = await rowCount();
  const second = await open("terminal", { viewport: { width: 1900, height: 1200 } });
  await second.see("typed-42");
  await expect.poll(rowCount).toBeGreaterThan(small);
  await second.page.close();
  await expect.poll(rowCount).toBe(small);
  expect((await sandbox.listTerminals()).items).toMatchObject([{ rows: small }]);

  await page.keyboard.type("exit 3\n");
  await see("This terminal has ended, with exit code 3.");
  expect(await page.getByRole("combobox", { name: "Terminal" }).textContent()).toBe("1: bash (ended)");
  await press("Close");
  await press("Cancel");
  expect((await sandbox.listTerminals()).items).toHaveLength(1);
  await press("Close");
  await press("Close", page.getByRole("dialog"));
  await see("No terminal is open");
});

test.each(NETWORKS)("Files opens any entry and keeps its place, on a %s network", async (network) => {
  await sandbox.sh(
    "mkdir -p many/zoo store; touch many/file-{100..349}; ln -sfn store link; echo inside > store/$'caf\\xe9'",
  );
  const { page, panel, see, press, tab } = await open("files", { network });
  await press("link → store", panel);
  await press("caf\ufffdE9", panel);
  await panel.getByText("inside").waitFor();
  await tab("Processes");
  await tab("Files");
  await page.reload();
  await panel.getByText("inside").waitFor();
  await press("workspace", panel);
  await press("many", panel);
  await see("file-100");
  expect(await panel.getByRole("listitem").first().textContent()).toContain("zoo");
  await page.goBack();
  await see("→ store");
});

test("what a process left running is shown and stopped, and logs read as in a terminal", async () => {
  const { page, panel, see, press, fill } = await open("processes", { network: "lossy" });
  await fill("Command", "printf '10%%\\r100%%\\n'; python3 -m http.server 8001 --bind 127.0.0.1 &");
  await press("Start");
  await see("children running");
  await sandbox.waitForPort({ port: 8001 });
  await sandbox.sh("curl -s --noproxy '*' 127.0.0.1:8001/asked-later");
  await expect.poll(() => page.getByRole("log", { name: "Output" }).textContent()).toMatch(/^100%\n.*asked-later/s);
  await press("Stop", panel);
  await page.getByText("children running").waitFor({ state: "detached" });
  expect((await sandbox.exec({ argv: ["pgrep", "-f", "http.server"] })).stdout).toBe("");

  await fill("Command", "seq 200000");
  await press("Start");
  await see("Earlier output is not shown.");
  await expect.poll(() => page.getByRole("log", { name: "Output" }).textContent()).toMatch(/200000\n$/);
});

test("when a terminal is closed elsewhere, the next one does not get the keys, and a huge count does not freeze it", async () => {
  const { id: first } = await sandbox.createTerminal();
  const { id: next } = await sandbox.createTerminal({ command: "printf 'a\\e[2000000000b-other'; cat" });
  const { page, see, press, focused } = await open("terminal");
  await focused();
  await sandbox.deleteTerminal({ id: first });
  await see("The terminal that was here is closed.");
  await page.locator(".xterm-rows", { hasText: "a-other" }).waitFor();
  expect(await page.locator(".xterm-helper-textarea:focus").count()).toBe(0);
  await sandbox.deleteTerminal({ id: next });
  await press("Open a terminal");
  await focused();
  for (const { id } of (await sandbox.listTerminals()).items) await sandbox.deleteTerminal({ id });
});

test("a program gets one answer from its terminal, whether it asks before any window is open or with two", async () => {
  const ask = "printf '\\e[6n'; read -sd R; read -r rest; echo \"then [$rest]\"";
  const { id } = await sandbox.createTerminal({ command: `${ask}; ${ask}; ${ask}; cat` });
  const first = await open(`terminal?terminal=${id}`);
  await first.page.locator(".xterm-rows").waitFor();
  await expect.poll(async () => (await sandbox.listTerminals()).items[0].cols).not.toBe(80);
  const second = await open(`terminal?terminal=${id}`, { network: "slow" });
  await expect.poll(async () => (await sandbox.listTerminals()).items[0].clients).toBe(2);
  for (const word of ["one", "two", "three"]) {
    await first.page.keyboard.type(`${word}\n`, { delay: 100 });
    await expect.poll(second.screen).toContain(`then [${word}]`);
  }
  await sandbox.deleteTerminal({ id });
});

test("a terminal in a hidden browser tab lets go of the sandbox, and comes back as it was", async () => {
  const { id } = await sandbox.createTerminal({ argv: ["sh", "-c", "echo still-$((6*7)); cat"] });
  const { page, see } = await open("files");
  const hide = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  const opened = page.waitForEvent("websocket");
  await page.goto(`/#/sandboxes/${sandbox.id}/terminal?terminal=${id}`);
  await see("still-42");
  await Promise.all([(await opened).waitForEvent("close"), hide(true)]);
  await hide(false);
  await see("still-42");
  await sandbox.deleteTerminal({ id });
});

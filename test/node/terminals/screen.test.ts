import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { Screen } from "../../../daemon/terminals/screen.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { emulate, looksOf, PAINTER } from "./support.ts";

const SIZE = { cols: 40, rows: 8 };
const PATIENCE = { timeout: 20_000 };

/** A screen on loopback. `program` notes what is done to it. */
async function newScreen(painter = PAINTER) {
  const program = { held: false, size: SIZE, typed: "" };
  const controls = {
    type: (keys) => (program.typed += keys),
    resize: (size) => (program.size = size),
    holdBackOutput: (held) => (program.held = held),
  };
  const screen = new Screen(SIZE, controls, painter);
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (client) => screen.attach(client, () => {}));
  await once(server, "listening");
  onTestFinished(() => server.close());

  async function attach() {
    await screen.history.settled();
    const socket = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
    onTestFinished(() => socket.terminate());
    const [output, notices] = [[], []];
    socket.on("message", (data, binary) => (binary ? output.push(data) : notices.push(JSON.parse(data))));
    await vi.waitUntil(() => notices.length, { interval: 5, ...PATIENCE });
    const resize = (size) => socket.send(JSON.stringify({ type: "resize", ...size }));
    return { socket, notices, resize, output: () => Buffer.concat(output) };
  }
  return { screen, program, attach, show: (text) => screen.show(Buffer.from(text)) };
}

test("a little output is replayed byte for byte", async () => {
  const { show, attach } = await newScreen();
  show("a\tb\r\n\x1b[1mc");
  const { output, notices } = await attach();
  expect([String(output()), notices]).toEqual(["a\tb\r\n\x1b[1mc", [{ type: "ready", truncated: false, ...SIZE }]]);
});

test("a client that sends too large a message is told so before it is dropped", async () => {
  const { socket, notices } = await (await newScreen()).attach();
  socket.send(Buffer.alloc(limits.terminalMessageBytes + 1));
  const [code] = await once(socket, "close");
  expect([code, notices.at(-1).error.code]).toEqual([1009, "too_large"]);
});

test("a flood makes the program wait, and leaves a short replay with the screen and the modes", PATIENCE, async () => {
  const { show, attach, program } = await newScreen();
  const outputs = ["$ top\r\n\x1b[?1049h\x1b[?1h\x1b[Htitle\x1b[2;7r\x1b[7H"];
  for (let part = 0; part < 30; part++) outputs.push(`\x1b[3${part % 8}m€ row of part ${part}\r\n`.repeat(2500));
  for (const output of outputs) show(output);
  expect(program.held).toBe(true);
  await expect.poll(() => program.held, PATIENCE).toBe(false);

  const replay = (await attach()).output();
  expect(replay.length).toBeLessThan(3 * limits.scrollbackBytes);
  expect(looksOf(await emulate(SIZE, replay))).toEqual(looksOf(await emulate(SIZE, ...outputs)));
});

test("a resize in the middle of a character or a sequence loses neither", PATIENCE, async () => {
  const { screen, attach } = await newScreen();
  const output = Buffer.from("€\x1b[31mred\x1b]0;title\x1b\\漢");
  for (const [index, byte] of output.entries()) {
    screen.show(Buffer.of(byte));
    screen.resize({ ...SIZE, cols: 41 + index });
  }
  const { notices, output: replay } = await attach();
  const size = { ...SIZE, cols: 40 + output.length };
  expect(notices[0]).toMatchObject(size);
  expect(looksOf(await emulate(size, replay()))).toEqual(looksOf(await emulate(size, output)));
});

test("the size goes back when a window closes, and only a client that asked is told of it", PATIENCE, async () => {
  const { attach, program } = await newScreen();
  const [first, second] = [await attach(), await attach()];
  const [small, large] = [SIZE, { cols: 200, rows: 50 }];
  first.resize({ ...small, follow: true });
  await expect.poll(() => first.notices.length).toBe(2);
  second.resize(large);
  await expect.poll(() => program.size).toEqual(large);
  second.socket.close();
  await expect
    .poll(() => first.notices.slice(1))
    .toEqual([small, large, small].map((size) => ({ type: "resized", ...size })));
  expect([program.size, second.notices.length]).toEqual([small, 1]);
});

test("a question gets one answer, from the window in use, and a script that only types does not silence it", async () => {
  const { attach, program } = await newScreen();
  const [first, second, script] = [await attach(), await attach(), await attach()];
  async function send({ socket }, ...inputs) {
    for (const input of inputs) socket.send(Buffer.from(input));
    socket.ping();
    await once(socket, "pong");
  }
  await send(script, "a");
  await send(first, "\x1b[1;1R");
  await send(second, "\x1b[2;2R", "\x1b]11;rgb:00/00/00\x07\x1b[?1;2c", "\x1b[A", "\x1b[3;3R");
  await send(first, "", "\x1b[4;4R");
  expect(program.typed).toBe("a\x1b[1;1R\x1b[A\x1b[3;3R");
  second.socket.close();
  await expect.poll(() => send(first, "\x1b[5;5R").then(() => program.typed)).toContain("\x1b[5;5R");
});

test("a question that no client heard is asked again after the replay, once", async () => {
  const { show, attach } = await newScreen();
  show("$ \x1b[6n");
  const first = await attach();
  await expect.poll(() => String(first.output())).toBe("$ \x1b[6n\x1b[6n");
  const second = await attach();
  show("!");
  await expect.poll(() => String(second.output())).toBe("$ \x1b[6n!");
});

test("if the emulator fails, the terminal goes on from a blank screen", PATIENCE, async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const { screen, show, attach } = await newScreen("./no-such-program.js");
  show("before");
  screen.resize({ cols: 10, rows: 5 });
  show("after");
  const { output, notices } = await attach();
  expect([String(output()), notices[0].truncated]).toEqual(["after", true]);
  expect(logged).toHaveBeenCalled();
});

import { expect, test } from "vitest";

const screens = import.meta.glob("../../../src/console/**/*.tsx", { eager: true, query: "?raw", import: "default" });
const tours = import.meta.glob("../../e2e/console/tours/*.ts", { eager: true, query: "?raw", import: "default" });

/** These change nothing on the server. */
const ONLY_IN_THE_BROWSER = ["Sign in", "Sign in as yourself", "Filter"];

/** Whatever acts is an `ActionButton` or a `Form`, and so has a `verb`: a string, a choice of strings or a template. */
function verbsIn(source) {
  const props = source.match(/\bverb=("[^"]*"|\{[^}]*\})/g) ?? [];
  return props.flatMap((prop) => prop.match(/(?<=")[A-Z][^"]*|(?<=`)[A-Z][^$]*\$/g) ?? []);
}

test("each control that acts has a `once` of its own in a tour of test/e2e/console/tours", () => {
  const pressed = Object.values(tours).flatMap((source) => source.match(/(?<=\bonce\(\s*")[^"]+/g) ?? []);
  pressed.push(...ONLY_IN_THE_BROWSER);
  const controls = Object.entries(screens).flatMap(([file, source]) => verbsIn(source).map((verb) => ({ file, verb })));
  expect(controls.length).toBeGreaterThan(50);

  function takeItsPress({ verb }) {
    const start = verb.endsWith("$") && verb.slice(0, -1);
    const index = start ? pressed.findIndex((each) => each.startsWith(start)) : pressed.indexOf(verb);
    return index >= 0 && pressed.splice(index, 1);
  }
  // Templates go last, since their start may fit a whole verb too.
  controls.sort((a, b) => a.verb.endsWith("$") - b.verb.endsWith("$"));
  expect(controls.filter((control) => !takeItsPress(control))).toEqual([]);
});

import * as fc from "fast-check";
import { expect, test } from "vitest";
import { hidesParentSegment, hostsOverlap, matchesGlob, matchesHost } from "../../../src/policy/patterns.ts";

const SEEDED = { seed: 1, numRuns: 2000 };
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
const host = fc
  .array(fc.constantFrom("a", "b", "ab"), { minLength: 1, maxLength: 3 })
  .map((labels) => labels.join("."));
const hostPattern = fc.oneof(
  host,
  host.map((name) => `*.${name}`),
);

test("a glob matches what the same regular expression does", async () => {
  const property = fc.property(textOf("a", "b", "/", "*"), textOf("a", "b", "/"), (pattern, text) => {
    expect(matchesGlob(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text));
  });
  await fc.assert(property, SEEDED);
});

test("a wildcard takes whole labels, and at least one", async () => {
  const property = fc.property(host, host, (suffix, name) => {
    const [wanted, labels] = [suffix.split("."), name.split(".")];
    const isUnder = labels.length > wanted.length && labels.slice(-wanted.length).join(".") === suffix;
    expect(matchesHost(`*.${suffix}`, name)).toBe(isUnder);
    expect(matchesHost(suffix, name)).toBe(suffix === name);
  });
  await fc.assert(property, SEEDED);
});

test("two patterns overlap exactly when some host matches both", async () => {
  const property = fc.property(hostPattern, hostPattern, (a, b) => {
    const candidates = [a, b].map((pattern) => pattern.replace("*", "other"));
    expect(hostsOverlap(a, b)).toBe(candidates.some((name) => matchesHost(a, name) && matchesHost(b, name)));
  });
  await fc.assert(property, SEEDED);
});

test("a parent segment is found however it is encoded", async () => {
  const dot = fc.constantFrom(".", "%2e", "%2E", "%252e");
  const slash = fc.constantFrom("/", "%2f", "%5C", "%252F");
  await fc.assert(
    fc.property(slash, dot, dot, slash, (...parts) => hidesParentSegment(`/v1${parts.join("")}admin`)),
    SEEDED,
  );
  expect(["/@scope%2fpkg", "/compare/a...b", "/a..", "/..a"].filter(hidesParentSegment)).toEqual([]);
});

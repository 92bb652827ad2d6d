import * as fc from "fast-check";

const path = fc.constantFrom("a", "b", "a/a", "a/b", "b/a", "a/a/a", "$'caf\\xe9'", "a/.wh.a", "$'b/x\\n y'");
const on = (command) => fc.tuple(path, path, fc.nat(9)).map((values) => command(...values));
const change = fc.oneof(
  on((a) => `mkdir -p ${a}`),
  on((a, _, n) => `echo ${n} > ${a}`),
  on((a, _, n) => `seq ${n} ${n * 20_000} >> ${a}`),
  on((a, _, n) => `touch -r ${a} time && echo ${n} 1<> ${a} && touch -r time ${a}; rm -f time`),
  on((a, _, n) => `truncate -s ${n * 100}K ${a}`),
  on((a) => `rm -rf ${a}`),
  on((a, _, n) => `chmod 7${n % 8}0 ${a}`),
  on((a, _, n) => `ln -s nowhere/${n} ${a}`),
  on((a, b) => `mv -T ${a} ${b}`),
  on((a, b) => `mv -T ${a} aside && { mv -T ${b} ${a}; mv -T aside ${b}; }; rm -rf aside`),
  on((a, b) => `[ -L ${a} ] || ln -T ${a} ${b}`),
);

export const STARTING_FILES = "mkdir -p a/a b; echo 1 > a/a/a; echo 2 > a/b; echo 3 > b/a";

/** A bash script that changes files at random. Some of its commands fail, which is no matter. */
export const changes = (maxLength) =>
  fc.array(change, { maxLength, size: "max" }).map((all) => `${all.map((each) => `{ ${each}; }; `).join("")}true`);

export const SEED = Number(process.env.PADDOCK_TEST_SEED ?? 11);

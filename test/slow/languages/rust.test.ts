import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { test } from "vitest";
import { mockBuiltIn, serving, tarOf } from "../../e2e/toolchains/support.ts";
import { languageWorld, TIMEOUT } from "./support.ts";

const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
const crate = gzipSync(
  await tarOf({
    "greeting-1.0.0/Cargo.toml": manifest("greeting"),
    "greeting-1.0.0/src/lib.rs": 'pub const HELLO: &str = "hello";\n',
  }),
);
const listed = { name: "greeting", vers: "1.0.0", deps: [], features: {}, cksum: hash("sha256", crate) };

const { paddock, expectTaskToPass } = await languageWorld(["rust=1.85"]);
await mockBuiltIn(
  paddock,
  "crates",
  serving({
    "/config.json": '{"dl": "https://static.crates.io/crates"}',
    "/gr/ee/greeting": JSON.stringify(listed),
    "/crates/greeting/1.0.0/download": crate,
  }),
);

const files = {
  ".gitignore": "/target\n",
  "rust-toolchain.toml": '[toolchain]\nchannel = "1.85"\n',
  "Cargo.toml": `${manifest("shout")}\n[dependencies]\ngreeting = "1"\n`,
  "src/lib.rs": `pub fn shout() -> String { greeting::HELLO.to_lowercase() }

#[test]
fn shouts() { assert_eq!(shout(), "HELLO"); }
`,
};

test("a task passes its check on a Rust crate", { timeout: TIMEOUT }, () =>
  expectTaskToPass({
    files,
    rules: ["crates"],
    check: "cargo --version | grep 1.85 && cargo test",
    fix: "sed -i s/lowercase/uppercase/ src/lib.rs",
    changed: "src/lib.rs",
  }),
);

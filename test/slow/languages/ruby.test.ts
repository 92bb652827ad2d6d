import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { mockBuiltIn, serving, tarOf } from "../../e2e/toolchains/support.ts";
import { languageWorld, TIMEOUT } from "./support.ts";

const SPECIFICATION = `--- !ruby/object:Gem::Specification
name: greeting
version: !ruby/object:Gem::Version {version: 1.0.0}
platform: ruby
authors: [Test]
summary: Greets
dependencies: []
files: [extconf.rb, greeting.c]
extensions: [extconf.rb]
require_paths: [lib]
specification_version: 4
`;
const sources = {
  "extconf.rb": 'require "mkmf"\ncreate_makefile "greeting"\n',
  "greeting.c":
    '#include <ruby.h>\nvoid Init_greeting(void) { rb_define_global_const("HELLO", rb_str_new_cstr("hello")); }\n',
};
const gem = await tarOf({ "metadata.gz": gzipSync(SPECIFICATION), "data.tar.gz": gzipSync(await tarOf(sources)) });
const info = `---\n1.0.0 |checksum:${hash("sha256", gem)}\n`;

const { paddock, installed } = await languageWorld(["ruby=3.3"]);
await mockBuiltIn(
  paddock,
  "rubygems",
  serving({
    "/versions": `---\ngreeting 1.0.0 ${hash("md5", info)}\n`,
    "/info/greeting": info,
    "/gems/greeting-1.0.0.gem": gem,
  }),
);

test("Bundler installs a gem with a native extension, for the Ruby that is asked for", {
  timeout: TIMEOUT,
}, async () => {
  const files = { Gemfile: 'source "https://rubygems.org"\nruby "~> 3.3.0"\ngem "greeting"\n' };
  const sandbox = await installed(files, ["rubygems"]);
  expect(await sandbox.sh(`bundle exec ruby -e 'require "greeting"; puts HELLO, RUBY_VERSION'`)).toMatch(
    /^hello\n3\.3\./,
  );
  expect((await sandbox.gitStatus()).files).toEqual([]);
});

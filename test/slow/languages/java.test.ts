import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, test } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { startDebianMirror } from "../../../scripts/mocks/debian.ts";
import { sendFile } from "../../../scripts/mocks/package-cache.ts";
import { folderWith } from "../../e2e/cli/support.ts";
import { platform } from "../../e2e/support/paddock.ts";
import { mockBuiltIn } from "../../e2e/toolchains/support.ts";
import { languageWorld, TIMEOUT } from "./support.ts";

const { paddock, expectTaskToPass, installed } = await languageWorld(
  ["openjdk=17", "maven=3"],
  ["openjdk=17", "gradle=8"],
);

// Debian's Java libraries come laid out as a Maven repository, which stands in for Maven Central.
const plugins = ["compiler", "resources", "dependency"].map((name) => `libmaven-${name}-plugin-java`);
const debian = await startDebianMirror(platform, [...plugins, "libsurefire-java", "junit4"]);
afterAll(() => debian.close());
const unpacked = folderWith();
await run(["sh", "-ec", 'for file in "$0"/*.deb; do dpkg-deb --extract "$file" "$1"; done', debian.archives, unpacked]);
const central = join(unpacked, "usr/share/maven-repo");
await mockBuiltIn(paddock, "maven", ({ url }, response) =>
  sendFile(response, join(central, url.replace("/maven2", ""))),
);

function plugin(name) {
  const id = `maven-${name}-plugin`;
  const version = readdirSync(join(central, "org/apache/maven/plugins", id)).find((each) => /^[\d.]+$/.test(each));
  return `<plugin><artifactId>${id}</artifactId><version>${version}</version></plugin>`;
}

const SOURCE = "src/main/java/Shop.java";
const sources = {
  ".gitignore": "/target\n/build\n",
  [SOURCE]: "class Shop { static int total() { return 2 - 3; } }\n",
  "src/test/java/ShopTest.java": `public class ShopTest {
  @org.junit.Test public void adds() {
    org.junit.Assert.assertEquals(17, Runtime.version().feature());
    org.junit.Assert.assertEquals(5, Shop.total());
  }
}`,
};
const fix = `sed -i 's/2 - 3/2 + 3/' ${SOURCE}`;

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <build><plugins>${["compiler", "resources", "dependency", "surefire"].map(plugin).join("")}</plugins></build>
</project>`;

test("a task passes its check on a Maven project", { timeout: TIMEOUT }, () =>
  expectTaskToPass({
    files: { ...sources, "pom.xml": POM },
    rules: ["maven"],
    check: "mvn -B -ntp test",
    fix,
    changed: SOURCE,
  }),
);

const BUILD = `plugins { id "java" }
java { toolchain { languageVersion = JavaLanguageVersion.of(17) } }
repositories { mavenCentral() }
dependencies { testImplementation "junit:junit:4.x" }
`;

test("Gradle fetches a project's dependencies and runs its tests", { timeout: TIMEOUT }, async () => {
  const sandbox = await installed({ ...sources, "build.gradle": BUILD }, ["maven"]);
  await sandbox.sh(`${fix} && gradle --no-daemon test && grep 'tests="1"' build/test-results/test/*.xml`, {
    timeoutMs: TIMEOUT,
  });
});

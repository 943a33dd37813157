import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { findTestCommand } from "../../src/authoring/test-command.ts";
import { lacks } from "../support/programs.ts";
import { project, ROOT } from "../support/project.ts";
import { runTests } from "./step.ts";

// The owner's own build downloads JUnit and the plugins to here, once.
const CACHES = join(ROOT, "node_modules/.cache/donewhen-jvm");
const JUNIT = ["org.junit.jupiter", "junit-jupiter", "5.10.2"];
const testClass = (name, body) => ({
  [`src/test/java/shop/${name}.java`]: `package shop; import org.junit.jupiter.api.*; class ${name} { ${body} }`,
});
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const CART = testClass(
  "CartTest",
  `@Test void adds() {} @Test void sums() { Assertions.assertEquals(1, 2); } @Test @Disabled void later() {}
   @Nested class Empty { @Test void isFree() {} }`,
);
const START = testClass(
  "StartTest",
  '@BeforeAll static void up() { throw new Error("no database"); } @Test void a() {}',
);
const EXPECTED = {
  "CartTest > adds": "passed",
  "CartTest > sums": "failed",
  "CartTest > later": "skipped",
  "CartTest > Empty > isFree": "passed",
  StartTest: "failed",
};

const plugin = (name, version, rest = "") =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version>${rest}</plugin>`;
const ids = (name) => `<groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
const module = (name, rest = "") => pom(`<parent>${ids("all")}</parent><artifactId>${name}</artifactId>${rest}`);
const MAVEN = {
  "pom.xml": pom(`${ids("all")}<packaging>pom</packaging><modules><module>cart</module><module>pay</module></modules>
    <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
    <dependencies><dependency><groupId>${JUNIT[0]}</groupId><artifactId>${JUNIT[1]}</artifactId><version>${JUNIT[2]}</version></dependency></dependencies>
    <build><plugins>${plugin("compiler", "3.13.0")}${plugin("surefire", "3.2.5")}${plugin("failsafe", "3.2.5")}</plugins></build>`),
  "cart/pom.xml": module("cart"),
  "pay/pom.xml": module("pay", `<dependencies><dependency>${ids("cart")}</dependency></dependencies>`),
  ...inFolder("cart", { ...CART, ...START, ...testClass("CartIT", "@Test void all() {}") }),
  ...inFolder("pay", testClass("PayTest", "@Test void pays() {}")),
};
const GRADLE = {
  "settings.gradle": "rootProject.name = 'shop'",
  "build.gradle": `plugins { id 'java' }
    repositories { mavenCentral() }
    dependencies { testImplementation '${JUNIT.join(":")}'; testRuntimeOnly 'org.junit.platform:junit-platform-launcher' }
    test { useJUnitPlatform(); ignoreFailures = true }`,
  ...CART,
  ...START,
};

/** Runs the tests as the owner would, which leaves reports behind and fills the caches. */
function builtByOwner(files, command, { skip }) {
  const made = project(files);
  vi.stubEnv("MAVEN_OPTS", `-Dmaven.repo.local=${CACHES}/maven`);
  vi.stubEnv("GRADLE_USER_HOME", `${CACHES}/gradle`);
  const { status, stdout, stderr } = spawnSync("sh", ["-c", command], { cwd: made.workspace, encoding: "utf8" });
  skip(status !== 0 && process.env.CI !== "true", "JUnit could not be downloaded");
  expect(status, stdout + stderr).toBe(0);
  return made;
}

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(lacks("mvn"))("Maven", { timeout: 600_000 }, () => {
  test("names the tests of each module offline, from this run's reports alone", async (context) => {
    const build = "mvn -q -B -Dmaven.test.failure.ignore test failsafe:integration-test";
    const { workspace, write } = builtByOwner(MAVEN, build, context);
    const cached = readdirSync(`${CACHES}/maven`, { recursive: true });
    const { statuses, named } = await runTests(workspace, findTestCommand(workspace).command);
    expect(statuses).toEqual({ ...EXPECTED, "PayTest > pays": "passed" });
    expect(named.find(({ name }) => name === "StartTest")).toMatchObject({ isLoadFailure: true });
    expect(named.find(({ name }) => name === "CartTest > sums")).toMatchObject({
      file: "cart/src/test/java/shop/CartTest.java",
      message: expect.stringContaining("expected: <1> but was: <2>"),
    });

    write("cart/src/test/java/shop/CartTest.java", "class CartTest { Missing missing; }");
    const broken = await runTests(workspace, "mvn -o -q -pl cart failsafe:integration-test; mvn -o -q test");
    expect(broken.named).toMatchObject([
      { name: "CartIT > all", status: "passed" },
      { name: "cart", isLoadFailure: true, message: expect.stringContaining("cannot find symbol") },
    ]);
    expect(readdirSync(`${CACHES}/maven`, { recursive: true })).toEqual(cached);
  });
});

describe.skipIf(lacks("gradle"))("Gradle", { timeout: 600_000 }, () => {
  test("runs the tests offline although they are up to date", async (context) => {
    const { workspace, path, write } = builtByOwner(GRADLE, "gradle --no-daemon -q test", context);
    const { statuses, named, stdout, stderr } = await runTests(workspace, "gradle --offline test");
    expect(statuses, stdout.text + stderr.text).toEqual(EXPECTED);
    expect(named.find(({ name }) => name === "CartTest > adds").file).toBe("src/test/java/shop/CartTest.java");

    rmSync(path("src/test/java/shop/StartTest.java"));
    write("src/test/java/shop/CartTest.java", "class CartTest { Missing missing; }");
    const broken = await runTests(workspace, "gradle test");
    expect(broken.named).toMatchObject([
      { name: ":compileTestJava", isLoadFailure: true, message: expect.stringContaining("cannot find symbol") },
    ]);
  });
});

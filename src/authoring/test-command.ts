import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { shellWord } from "../core/values/index.ts";
import { javascriptTests } from "./test-command/javascript.ts";
import { ProjectFiles, type ReadFile, type TestCommand } from "./test-command/project-files.ts";
import { pythonTests } from "./test-command/python.ts";

const ECOSYSTEMS = [javascriptTests, pythonTests, goTests, cargoTests, mavenTests, gradleTests];
const RUNS_AN_ECOSYSTEM =
  /\b(?:np[mx]|pnpm|yarn|bun|node|python3?|pytest|tox|nox|uv|poetry|go|cargo|mvnw?|gradlew?)\b/i;

/**
 * The command with which a project's own developers run its tests, made to work without a network. What is installed
 * is always looked for in `folder`, also where `read` gives the project's files from elsewhere.
 */
export function findTestCommand(folder: string, read?: ReadFile): TestCommand | undefined {
  const project = new ProjectFiles(folder, read);
  const found = ECOSYSTEMS.flatMap((find) => find(project) ?? []);
  found.push(...makeTests(project, found.length > 0));
  if (found.length <= 1) return found[0];
  const setup = found.find((tests) => tests.setup !== undefined)?.setup;
  const each = found.map(({ command }) => `${command} || failed=1; `);
  return { command: `failed=0; ${each.join("")}exit $failed`, ...(setup !== undefined && { setup }) };
}

function goTests(project: ProjectFiles): TestCommand | undefined {
  const work = project.text("go.work").replace(/\/\/.*/g, "");
  const uses = [...work.matchAll(/^\s*use\s*(?:\(([^)]*)\)|(\S+))/gm)].map((use) => use[1] ?? use[2] ?? "");
  const modules = uses.flatMap((use) => use.match(/[^\s"]+/g) ?? []).filter((path) => !/^(?:\.\.|\/)/.test(path));
  if (modules.length > 0) {
    const patterns = modules.map((path) => shellWord(`./${join(path, "...")}`));
    return { command: `go test ${patterns.join(" ")}` };
  }
  // A Hugo site has a go.mod and no Go.
  return project.has("go.mod") && project.find(/\.go$/, 1).length > 0 ? { command: "go test ./..." } : undefined;
}

function cargoTests(project: ProjectFiles): TestCommand | undefined {
  if (!project.has("Cargo.toml")) return undefined;
  const manifest = project.text("Cargo.toml");
  const takesAll = /^\[workspace\]/m.test(manifest) && !/^default-members\b/m.test(manifest);
  return { command: `cargo test --offline --no-fail-fast${takesAll ? " --workspace" : ""}` };
}

function mavenTests(project: ProjectFiles): TestCommand | undefined {
  if (!project.has("pom.xml")) return undefined;
  const home = process.env.MAVEN_USER_HOME ?? join(homedir(), ".m2");
  const program = wrapper(project, "mvnw", ".mvn/wrapper/maven-wrapper.properties", home) ?? "mvn";
  // --fail-at-end alone leaves out each module that depends on one with a failing test.
  const goesOn = /<modules>/.test(project.text("pom.xml")) ? " --fail-at-end -Dmaven.test.failure.ignore" : "";
  return { command: `${program} --offline --batch-mode${goesOn} test` };
}

function gradleTests(project: ProjectFiles): TestCommand | undefined {
  const isGradle = project.list("").some((name) => /^(?:build|settings)\.gradle(?:\.kts)?$/.test(name));
  // Two builds of the same sources would run each test twice.
  if (!isGradle || project.has("pom.xml")) return undefined;
  const home = process.env.GRADLE_USER_HOME ?? join(homedir(), ".gradle");
  const program = wrapper(project, "gradlew", "gradle/wrapper/gradle-wrapper.properties", home) ?? "gradle";
  return { command: `${program} --offline --continue test` };
}

/** A wrapper first downloads its tool, so it serves only where it has done that already. */
function wrapper(project: ProjectFiles, script: string, properties: string, home: string): string | undefined {
  const name = /^distributionUrl\s*=.*\/([^/\s]+)\.zip\s*$/m.exec(project.text(properties))?.[1];
  if (name === undefined || !project.has(script)) return undefined;
  const folders = [name, name.replace(/-bin$/, "")].map((folder) => join(home, "wrapper/dists", folder));
  // A download that failed leaves its folder behind.
  const isUnpacked = (folder: string): boolean =>
    readdirSync(folder, { recursive: true }).some((path) => /\bbin[/\\](?:mvn|gradle)$/.test(String(path)));
  return folders.filter(existsSync).some(isUnpacked) ? `./${script}` : undefined;
}

/** Beside an ecosystem's own command, a Makefile mostly runs the same tests again. */
function makeTests(project: ProjectFiles, hasOthers: boolean): TestCommand[] {
  const name = ["GNUmakefile", "makefile", "Makefile"].find((file) => project.has(file));
  const makefile = name === undefined ? "" : project.text(name).replace(/#.*/g, "");
  const targets = [...makefile.matchAll(/^([\w./ -]+)::?(?![:=])/gm)].flatMap((rule) => rule[1]?.split(" ") ?? []);
  const target = ["test", "check", "tests"].find((wanted) => targets.includes(wanted));
  if (target === undefined || (hasOthers && RUNS_AN_ECOSYSTEM.test(makefile))) return [];
  return [{ command: `make -k ${target}` }];
}

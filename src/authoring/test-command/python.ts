import { shellWord } from "../../core/values/index.ts";
import { findProgram, trustedTools } from "../../sandbox/index.ts";
import type { ProjectFiles, TestCommand } from "./project-files.ts";

const SETTINGS =
  /^(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|\.?pytest\.(?:ini|toml)|Pipfile|.*requirements.*\.txt)$/;
const TEST_FILE = /(?:^|\/)(?:test_[^/]*|tests?|[^/]*_test|conftest)\.py$/;
const NEEDS_PYTEST = /^(?:(?:import|from) pytest\b|(?:async )?def test|class Test\w*:)/m;
const SAMPLED_FILES = 10;

export function pythonTests(project: ProjectFiles): TestCommand | undefined {
  const top = project.list("");
  const settings = top.filter((name) => SETTINGS.test(name));
  if (settings.length === 0 && !top.some((name) => /\.py$|^tests?\/$/.test(name))) return undefined;
  const tests = project.find(TEST_FILE, SAMPLED_FILES);
  const isConfigured = settings.some((name) => /^\[(?:tool[.:])?pytest\b/m.test(project.text(name)));
  const isPython = tests.some((path) => settings.length > 0 || /^(?:tests?\/|[^/]*$)/.test(path));
  if (!isConfigured && !isPython) return undefined;

  const venv = [".venv", "venv", "env"].find((folder) => project.isInstalled(`${folder}/pyvenv.cfg`));
  const usesPytest =
    (venv !== undefined && project.isInstalled(`${venv}/bin/pytest`)) ||
    settings.some((name) => /\bpytest\b/.test(project.text(name))) ||
    tests.some((path) => path.endsWith("conftest.py") || NEEDS_PYTEST.test(project.text(path)));
  const python = venv === undefined ? hostPython() : `${venv}/bin/python`;
  // One file that does not load would otherwise stop all the others.
  const runner = usesPytest ? "-m pytest --continue-on-collection-errors" : unittest(project, tests);
  // Otherwise the tests would load an installed copy of the package, if any.
  const hasSrcLayout = project.has("src/") && !project.has("src/__init__.py") && project.find(/^src\/.*\.py$/, 1)[0];
  return { command: `${hasSrcLayout ? 'PYTHONPATH="$PWD/src:$PYTHONPATH" ' : ""}${python} ${runner}` };
}

function hostPython(): string {
  const tools = trustedTools();
  return findProgram("python3", tools) === undefined && findProgram("python", tools) ? "python" : "python3";
}

/** Discovery enters only packages, so it must start in a folder of tests that is none. */
function unittest(project: ProjectFiles, tests: readonly string[]): string {
  if (/\bdjango\b/i.test(project.text("manage.py"))) return "manage.py test";
  const steps = (tests.find((path) => /^tests?\//.test(path)) ?? tests[0] ?? "").split("/").slice(0, -1);
  const folders = steps.map((_, index) => steps.slice(0, index + 1).join("/"));
  const start = folders.findLast((folder) => !project.has(`${folder}/__init__.py`));
  const pattern = tests.some((path) => path.endsWith("_test.py")) ? " -p '*test*.py'" : "";
  return `-m unittest discover${start === undefined ? "" : ` -s ${shellWord(start)}`}${pattern}`;
}

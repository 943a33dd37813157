/** The files of a small Harbor task under `folder`, whose agent must write hello to /app/out. Null leaves a file out. */
export function harborTask(folder, files = {}, image = "example") {
  return below(folder, {
    "task.toml": 'version = "1.0"\n',
    "instruction.md": "Write hello to /app/out.\n",
    "environment/Dockerfile": `FROM ${image}\nWORKDIR /app\n`,
    "tests/test.sh": '#!/bin/sh\n[ "$(cat out)" = hello ] && r=1 || r=0\necho $r > /logs/verifier/reward.txt\n',
    "solution/solve.sh": "#!/bin/sh\necho hello > out\n",
    ...files,
  });
}

export const COMPOSE = `services:
  client:
    build:
      dockerfile: Dockerfile
    image: \${T_BENCH_TASK_DOCKER_CLIENT_IMAGE_NAME}
    container_name: \${T_BENCH_TASK_DOCKER_CLIENT_CONTAINER_NAME}
    command: ["sh", "-c", "sleep infinity"]
    environment:
      - TEST_DIR=\${T_BENCH_TEST_DIR}
    volumes:
      - \${T_BENCH_TASK_LOGS_PATH}:\${T_BENCH_CONTAINER_LOGS_PATH}
`;

/** The same task in Terminal-Bench's older form. Its script prints what pytest would. */
export function olderTask(folder, files = {}, image = "example") {
  return below(folder, {
    "task.yaml": "instruction: |-\n  Write hello to /app/out.\ndifficulty: easy\n",
    "docker-compose.yaml": COMPOSE,
    Dockerfile: `FROM ${image}\nWORKDIR /app\n`,
    "run-tests.sh": `echo '=== short test summary info ==='
[ "$(cat out)" = "$(cat $TEST_DIR/wanted)" ] && echo PASSED t.py::test_out || echo FAILED t.py::test_out
`,
    "tests/wanted": "hello",
    "solution.sh": "echo hello > out\n",
    ...files,
  });
}

function below(folder, files) {
  const kept = Object.entries(files).filter(([, content]) => content !== null);
  return Object.fromEntries(kept.map(([name, content]) => [`${folder}/${name}`, content]));
}

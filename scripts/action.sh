#!/usr/bin/env bash
# The step of action.yml that runs `donewhen verify` and reports to GitHub. Its variables are set there.
set -euo pipefail

main() {
  local scratch code=0 verdict
  scratch=$(mktemp -d "${RUNNER_TEMP:-/tmp}/donewhen.XXXXXX")
  verify >"$scratch/summary" 2>"$scratch/errors" || code=$?
  case $code in
    0) verdict="done" ;;
    1) verdict=not_done ;;
    3) verdict=needs_review ;;
    *) verdict=unknown ;;
  esac
  if [[ ! -s $scratch/summary ]]; then
    verdict=unknown code=2
    { printf '## donewhen checked nothing\n\n'; sed 's/^/    /' "$scratch/errors"; } >"$scratch/summary"
    : >"$scratch/errors"
  fi
  # GitHub drops a summary of more than 1 MiB.
  head -c 1000000 "$scratch/summary" >>"$GITHUB_STEP_SUMMARY"
  echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
  log "$scratch/errors" "$scratch/summary"
  if [[ $verdict == needs_review && $FAIL_ON_REVIEW == false ]]; then
    echo "::warning::A person must review this change. The job's summary says why."
    code=0
  fi
  exit "$code"
}

verify() {
  local base
  base=$(base_commit) || return 2
  local flags=(--base "$base" --format markdown)
  [[ -z $TEST ]] || flags+=("--test=$TEST")
  [[ -z $CONTRACT ]] || flags+=("--contract=$CONTRACT")
  [[ $NETWORK != true ]] || flags+=(--network)
  DONEWHEN_HOME=${DONEWHEN_HOME:-$scratch/home} node "$ACTION_PATH/dist/cli.js" verify "${flags[@]}"
}

# Prints the commit to compare with, having fetched what a shallow checkout lacks.
base_commit() {
  local head parents base=${BASE:-${PULL_BASE:-${QUEUE_BASE:-$BEFORE_PUSH}}}
  head=$(git rev-parse --verify HEAD) || fail "There is no repository here. Run actions/checkout first."
  [[ ${GITHUB_EVENT_NAME:-} != pull_request_target || $head != "${GITHUB_SHA:-}" ]] ||
    fail "Under pull_request_target the checkout holds nothing of the pull request. Use the event pull_request."

  # The event's base may be older than the one that GitHub merged into, which is the merge commit's first parent.
  read -ra parents <<<"$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')"
  if [[ -z $BASE && -n $PULL_HEAD && ${parents[1]:-} == "$PULL_HEAD" ]]; then
    commit_named "${parents[0]}" || fetch "${parents[0]}" --depth=1
    return
  fi

  [[ ! $base =~ ^0*$ ]] || fail "This event has no commit to compare with. Set the input base."
  # `verify` compares with the commit at which the two histories part, so it needs them both.
  if [[ $(git rev-parse --is-shallow-repository) == true ]] && ! git merge-base --end-of-options "$base" HEAD &>/dev/null; then
    fetch "$head" --unshallow >/dev/null
  fi
  commit_named "$base" || fetch "${base#origin/}"
}

commit_named() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}"
}

fetch() {
  git fetch --quiet --no-tags --no-recurse-submodules "${@:2}" -- origin "$1" ||
    fail "$1 could not be fetched. Check the name, or give actions/checkout fetch-depth: 0."
  commit_named FETCH_HEAD
}

fail() {
  echo "$1" >&2
  exit 2
}

# A test's output could hold commands to the runner, such as ::add-mask::, so those are off while it is printed.
log() {
  local token
  token=$(node -p 'require("node:crypto").randomUUID()')
  echo "::stop-commands::$token"
  cat "$@"
  printf '\n::%s::\n' "$token"
}

main

#!/bin/sh
# `go test` starts each test binary through this, in its package's folder. It makes the binary name every test, keeps
# that output, and passes on what would have been printed without it.
run= quiet=yes is_test=
for argument; do
  case $argument in
    -test.list=* | -test.fuzz=* | -test.bench=* | -test.v=false) exec "$@" ;;
    -test.v | -test.v=*) quiet= ;;
    -test.run=*) run=${argument#*=} ;;
    -test.paniconexit0) is_test=yes ;;
  esac
done
# What `go run` builds comes here too, and so do the tests that a test starts.
[ -n "$is_test" ] && [ -z "$DONEWHEN_RUNNER" ] || exec "$@"
export DONEWHEN_RUNNER=go

results=$(mktemp -d "${0%/*}/run-XXXXXXXX") || exec "$@"
pwd -P >"$results/folder"
grep -aoE 'func +(Test|Example|Fuzz)[^(]*\(' /dev/null ./*_test.go >"$results/sources" 2>/dev/null
binary=$1
shift
"$binary" -test.v=true "$@" >>"$results/output" 2>&1
code=$?
echo $code >"$results/exit"
# Listing runs TestMain again, so it is done only when the tests were cut short.
grep -aqE '(PASS|FAIL)$' "$results/output" || "$binary" "-test.list=${run%%/*}.*" >"$results/listed" 2>/dev/null

if [ -z "$quiet" ]; then
  cat "$results/output"
else
  LC_ALL=C awk '
    match($0, /=== (RUN|CONT|NAME|PAUSE) +[^ ]*$/) {
      printf "%s", substr($0, 1, RSTART - 1)
      test = $NF
      next
    }
    match($0, / *--- (PASS|SKIP|FAIL): [^ ]+ \([0-9.]+s\)$/) {
      test = ""
      if ($(NF - 2) != "FAIL:") { printf "%s", substr($0, 1, RSTART - 1); next }
      print
      count = split(logs[$(NF - 1)], lines, "\n")
      match($0, /^ */)
      for (line = 1; line < count; line++) print substr($0, 1, RLENGTH) lines[line]
      delete logs[$(NF - 1)]
      next
    }
    test != "" && /^    [^ ]+\.go:[0-9]+: / { is_log = 1 }
    test == "" || !/^    ([^ ]+\.go:[0-9]+: |    )/ { is_log = 0 }
    is_log { logs[test] = logs[test] $0 "\n"; next }
    { print }
  ' "$results/output"
fi
exit $code

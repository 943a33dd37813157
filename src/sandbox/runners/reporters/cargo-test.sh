#!/bin/sh
# Cargo starts each binary through this, and rustdoc too where it is called rustdoc.sh. It keeps what the tests print,
# and asks for their names, which --quiet and --nocapture leave out or break up.
case $0 in
  */rustdoc.sh) set -- "${DONEWHEN_RUSTDOC:-rustdoc}" "$@" && kind=doc ;;
  *) kind=binary ;;
esac
case $kind:${1%/*}:" $* " in
  *[\ =]--list\ * | *\ --bench\ *) exec "$@" ;;
  doc:*\ --test\ * | binary:*/deps:*) ;;
  *) exec "$@" ;;
esac
# Doc tests come here one by one, and so do the programs that a test starts.
[ -z "$DONEWHEN_RUNNER" ] || exec "$@"
export DONEWHEN_RUNNER=cargo

results=$(mktemp -d "${0%/*}/run-XXXXXXXX") || exec "$@"
pwd -P >"$results/folder"
if [ $kind = doc ]; then
  case " $* " in *[\ =]--quiet\ * | *[\ =]-q\ * | *terse\ *)
    "$@" --test-args --list >"$results/listed" 2>/dev/null
    "$@" --test-args --list --test-args --ignored >"$results/ignored" 2>/dev/null ;;
  esac
else
  # The compiler's list of the binary's sources, which are named from the top of Cargo's workspace.
  head -n 1 "$1.d" >"$results/sources" 2>/dev/null
  echo "${1##*/}" >"$results/binary"
  # A target with `harness = false` might take --list for something else.
  if grep -qF RUST_TEST_THREADS "$1"; then
    "$@" --list >"$results/listed" 2>/dev/null
    "$@" --list --ignored >"$results/ignored" 2>/dev/null
  fi
fi </dev/null
"$@" >>"$results/output" 2>>"$results/errors"
code=$?
echo $code >"$results/exit"
cat "$results/output"
cat "$results/errors" >&2
# Cargo names the signal that ended a test.
[ $code -gt 128 ] && [ $code -lt 160 ] && kill -$((code - 128)) $$
exit $code

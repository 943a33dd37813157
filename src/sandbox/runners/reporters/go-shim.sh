#!/bin/sh
# Stands for `go` on PATH. A GOFLAGS that a script exports would replace the flags in the file that GOENV names.
PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | paste -sd: -)
case $1:$GOFLAGS in
  *: | *"$DONEWHEN_GOFLAGS"*) ;;
  test:* | tool:* | run:* | -C:*) GOFLAGS="$DONEWHEN_GOFLAGS $GOFLAGS" ;;
esac
exec go "$@"

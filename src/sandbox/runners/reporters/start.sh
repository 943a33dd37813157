# Starts the command in its arguments with the reporters. Only here, in the sandbox, are an image's variables known.
reporters=${0%/*}
has_default=$1
shift

# A script's default, as in `PYTHONPATH ?= src`, applies only while the variable is unset. The shims set it later.
case $has_default in
  *NODE_OPTIONS*) ;;
  *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$DONEWHEN_PRELOAD" ;;
esac
# To sitecustomize.py, the folder without a closing slash says that the variable would have been empty.
case $has_default in
  *PYTHONPATH*) ;;
  *) export PYTHONPATH="$reporters/python${PYTHONPATH:+/:$PYTHONPATH}" ;;
esac

if [ -x /usr/bin/env ] && command -v bash >/dev/null; then
  for shim in "${reporters%/node_modules/*}"/shims/*; do
    if command -v "${shim##*/}" >/dev/null; then PATH=$shim:$PATH; fi
  done
fi

# A virtual environment's programs are called by their paths. One in the throw-away copy can load the watch itself.
for venv in .venv venv env */.venv; do
  for packages in "$venv"/lib/python3*/site-packages; do
    [ -d "$packages" ] && case $(cd "$packages" && pwd -P) in
      "$(pwd -P)"/*) cp "$reporters/python/donewhen.pth" "$packages" 2>/dev/null ;;
    esac
  done
done

exec "$@"

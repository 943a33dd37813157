# Bash reads this before the command. It prepares for scripts that replace NODE_OPTIONS or PYTHONPATH.

donewhen_prepare() {
  local reports=${BASH_ENV%/node_modules/*} shim packages
  for shim in "$reports"/shims/*; do
    if command -v "${shim##*/}" >/dev/null; then PATH=$shim:$PATH; fi
  done
  # A virtual environment's programs are called by their paths. One in the throw-away copy can load the watch itself.
  for packages in {.venv,venv,env,*/.venv}/lib/python3*/site-packages; do
    if [[ -d $packages && $(cd "$packages" && pwd -P) == "$(pwd -P)"/* ]]; then
      cp "$reports/node_modules/donewhen-reporters/python/donewhen.pth" "$packages" 2>/dev/null
    fi
  done
}

donewhen_prepare
unset -f donewhen_prepare
unset BASH_ENV
if [[ -n ${DONEWHEN_BASH_ENV-} ]]; then
  export BASH_ENV=$DONEWHEN_BASH_ENV
  if [[ -f $BASH_ENV ]]; then . "$BASH_ENV"; fi
fi

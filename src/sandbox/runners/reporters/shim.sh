#!/usr/bin/env bash
# Stands in for an interpreter or launcher of the same name, and puts back the variable that a script has replaced.
shims=${0%/*}
reporters=${shims%/shims/*}/node_modules/donewhen-reporters

# A version manager that searches PATH for the real program must not find this one again.
PATH=:$PATH:
while [[ $PATH == *":$shims:"* ]]; do PATH=${PATH/":$shims:"/:}; done
PATH=${PATH#:}
PATH=${PATH%:}

if [[ -n ${DONEWHEN_RUNNER+set} ]]; then
  :
elif [[ ${0##*/} != node ]]; then
  [[ $PYTHONPATH == "$reporters/python"* ]] || export PYTHONPATH=$reporters/python/${PYTHONPATH:+:$PYTHONPATH}
elif [[ " $* $NODE_OPTIONS " =~ \ --(experimental-)?permission\  ]]; then
  # Node would refuse to read the preload, and end.
  NODE_OPTIONS=${NODE_OPTIONS/"$DONEWHEN_PRELOAD"/}
else
  export DONEWHEN_NODE_SHIM=$shims
  [[ $NODE_OPTIONS == *"$DONEWHEN_PRELOAD"* ]] || export NODE_OPTIONS="$NODE_OPTIONS $DONEWHEN_PRELOAD"
fi
exec "${0##*/}" "$@"

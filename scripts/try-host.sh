#!/bin/sh
# Tries the stop hook, with a contract and without, on a real coding agent, whose model is a script. Needs Linux, bubblewrap and a build.
# Usage: scripts/try-host.sh gemini|claude-code|codex|copilot [PREFIX]     PREFIX: where npm has already installed the client
set -eu
case "${1:-}" in
  gemini) package=@google/gemini-cli@0.72 ;;
  claude-code) package=@anthropic-ai/claude-code@2 ;;
  codex) package=@openai/codex ;;
  copilot) package=@github/copilot ;;
  *) echo "Usage: $0 gemini|claude-code|codex|copilot [PREFIX]" >&2; exit 2 ;;
esac
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$(realpath -m "${2:-$scratch/client}")
[ $# -ge 2 ] || npm install --prefix "$prefix" --no-audit --no-fund --silent "$package"

# From here on there is only loopback, none of the user's variables, and nothing to write to but the scratch folder.
for scene in contract bare; do
  mkdir "$scratch/$scene" "$scratch/$scene.tmp"
  bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /run --tmpfs /tmp \
    --ro-bind "$root" "$root" --ro-bind "$prefix" "$prefix" --bind "$scratch" "$scratch" --chdir "$scratch" \
    --unshare-net --unshare-pid --die-with-parent --clearenv \
    --setenv PATH "$prefix/node_modules/.bin:$PATH" --setenv HOME "$scratch/$scene" --setenv TMPDIR "$scratch/$scene.tmp" \
    node "$root/scripts/try-host/main.js" "$1" "$scene"
done

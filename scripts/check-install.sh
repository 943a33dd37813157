#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and runs the demo from each.
# Then installs the Python package from the checkout, from a wheel and from a git URL.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$checkout" && npm pack --silent --pack-destination "$work" >/dev/null)

for origin in "$work"/donewhen-*.tgz "git+file://$checkout"; do
  project=$(mktemp -d -p "$work")
  cd "$project"
  echo '{ "private": true }' >package.json
  npm install --silent "$origin"
  npx --no donewhen demo >demo.txt
  grep -q 'shows 2 false completions' demo.txt
  node --input-type=module -e 'import { open } from "donewhen"; await (await open({ home: "home" })).close()'
  echo "The demo and the library run when installed from ${origin##*/}."
done

python3 -m venv "$work/python"
"$work/python/bin/pip" wheel -q --no-deps -w "$work" "$checkout/python"
for origin in "$checkout/python" "$work"/donewhen-*.whl "git+file://$checkout#subdirectory=python"; do
  "$work/python/bin/pip" install -q --force-reinstall "$origin"
  "$work/python/bin/python" -c 'import donewhen, importlib.resources as r; assert r.files(donewhen).joinpath("py.typed").is_file()'
  echo "The Python package imports when installed from ${origin##*/}."
done

#!/bin/sh
# Installs the agents that speak the Agent Client Protocol, and fails unless each of them starts.
set -eu

NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt npm ci --ignore-scripts --no-audit --no-fund
npm cache clean --force
modules=$PWD/node_modules

# OpenCode is one program, built for several processors. The baseline build runs on every x64 one.
[ "$(uname -m)" = x86_64 ] && build=x64-baseline || build=arm64
mv "$modules/opencode-linux-$build/bin/opencode" /usr/local/bin/opencode
rm -rf "$modules"/opencode-*
python3 patch-opencode.py /usr/local/bin/opencode

# The others run on the image's Node, since a repository's may be too old.
on_node() {
  printf '#!/bin/sh\nexec %s --title=%s %s "$@"\n' "$(command -v node)" "$1" "$modules/$2" > "/usr/local/bin/$1"
  chmod 755 "/usr/local/bin/$1"
}
on_node qwen @qwen-code/qwen-code/cli.js
on_node gemini @google/gemini-cli/bundle/gemini.js

scratch=$(mktemp -d)
for agent in opencode qwen gemini; do HOME=$scratch TMPDIR=$scratch "$agent" --version; done
rm -rf "$scratch"

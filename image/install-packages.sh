#!/bin/sh
# Run by root with an empty environment. Its arguments are names of Debian packages, and nothing else.
set -eu
exec 2>&1
# The agent's group may not enter this temporary folder, so it can lay no trap for a package's scripts.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
  TMPDIR=/var/lib/paddock-packages/tmp
umask 022
trap 'apt-get clean; rm -rf /var/lib/apt/lists/*' EXIT

# A sleep may have cut an earlier install short.
dpkg --configure --pending
apt-get update --quiet --error-on=any
# Pattern-Only: a name that no package has must not be read as a regular expression.
apt-get install --quiet --yes --no-install-recommends --no-remove --no-upgrade \
  --option APT::Cmd::Pattern-Only=true --option Dpkg::Use-Pty=false -- "$@"

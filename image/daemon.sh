#!/bin/sh
# The image's build runs this once, and so leaves the daemon's compiled code for every start.
export NODE_COMPILE_CACHE=/opt/paddock/compiled
# A small young generation: Node's own grows by over 100 MB under load.
exec node --snapshot-blob=/opt/paddock/node.blob --max-semi-space-size=2 /opt/paddock/daemon/main.cjs

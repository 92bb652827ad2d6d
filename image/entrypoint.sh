#!/bin/sh
# The disk goes with the container, so the container outlives a daemon that dies: the sandbox's
# object notices the silence, saves the workspace and starts afresh.
# A small young generation: Node's own grows by over 100 MB under load, which also slows each fork.
node --snapshot-blob=/opt/paddock/node.blob --max-semi-space-size=2 /opt/paddock/daemon/main.cjs &
daemon=$!
trap 'kill -TERM "$daemon"' TERM
while :; do
  sleep 86400 &
  wait $!
done

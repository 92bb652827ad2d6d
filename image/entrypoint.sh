#!/bin/sh
# The disk goes with the container, so the container outlives a daemon that dies: the sandbox's
# object notices the silence, saves the workspace and starts afresh.
# The object may name a first program, which runs while the daemon starts. The daemon keeps its output.
eval "${PADDOCK_FIRST_PROGRAM-}" 2>&1 | sh /opt/paddock/daemon.sh &
daemon=$!
trap 'kill -TERM "$daemon"' TERM
while :; do
  sleep 86400 &
  wait $!
done

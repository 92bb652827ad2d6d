#!/bin/sh
# Sends the JSON on its input to the Worker, which answers for this host: see `src/egress/additions.ts`.
exec /usr/bin/curl --disable --silent --show-error --fail-with-body --noproxy '*' --header 'Expect:' \
  --json @- http://environment.paddock.internal/additions

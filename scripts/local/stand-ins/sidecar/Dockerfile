ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends iptables && rm -rf /var/lib/apt/lists/*
COPY *.mjs /sidecar/
# Every container waits for this one to start, and Node starts in half the time from a snapshot.
RUN echo 'for (const name of ["child_process", "crypto", "net", "stream/consumers"]) require(name)' > /tmp/preload.cjs \
 && node --no-warnings --snapshot-blob=/sidecar/node.blob --build-snapshot /tmp/preload.cjs
ENTRYPOINT ["node", "--snapshot-blob=/sidecar/node.blob", "/sidecar/sidecar.mjs"]

# Any Debian image with Node 24 will do as the base.
ARG BASE_IMAGE=node:24-trixie-slim
# The tag must equal the version of @cloudflare/sandbox in package.json.
ARG SHIM_IMAGE=cloudflare/sandbox:1.0.3
# It is published for this platform alone. On another, only its one static program runs under emulation.
ARG SHIM_PLATFORM=linux/amd64
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.9.0

FROM --platform=${SHIM_PLATFORM} ${SHIM_IMAGE} AS shim
FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BASE_IMAGE} AS paddock

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      build-essential ca-certificates curl file git git-lfs jq less nano patch pkg-config procps \
      python-is-python3 python3 python3-dev python3-pip python3-venv \
      ripgrep tini unzip util-linux vim-tiny wget zip zstd \
 && rm -rf /var/lib/apt/lists/* \
 && node --version | grep '^v24\.'

WORKDIR /opt/paddock
ARG NPM_CONFIG_REGISTRY
COPY package.json package-lock.json install-agents.sh ./
RUN sh install-agents.sh
COPY acp-agents acp-agents
RUN cd acp-agents && sh install.sh

COPY --from=shim /usr/local/bin/sandbox-shim /usr/local/bin/sandbox-shim
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY launch.c entrypoint.sh ./
RUN gcc -O2 -Wall -Wextra -Werror -static -pthread -o launch launch.c \
 && groupadd --gid 10001 agent \
 && useradd --uid 10001 --gid 10001 --create-home --shell /bin/bash agent \
 && groupadd --gid 10002 planner \
 && useradd --uid 10002 --gid 10002 --create-home --shell /bin/bash planner \
 && install -d -o agent -g agent /workspace

# For agent sessions. The planner owns no checkout, and git would refuse to read another user's.
COPY read-only.c ./
RUN gcc -O2 -Wall -Wextra -Werror -o read-only read-only.c \
 && install -d -m 700 -o agent -g agent /var/lib/paddock-sessions/agent \
 && install -d -m 700 -o planner -g planner /var/lib/paddock-sessions/planner \
 && git config --file /home/planner/.gitconfig safe.directory '*'

# What an agent leaves here is kept with its task.
RUN install -d -o agent -g agent /artifacts

ENTRYPOINT []
CMD ["/usr/bin/tini", "--", "/bin/sh", "/opt/paddock/entrypoint.sh"]

# For `daemon/npm-mirror.ts`. Yarn 2 and later let a checkout's own settings win over those in the home.
RUN env -u NPM_CONFIG_REGISTRY npm config get registry > public-registry \
 && echo 'npmRegistryServer: "${PADDOCK_NPM_MIRROR:-https://registry.yarnpkg.com}"' > /home/agent/.yarnrc.yml \
 && chown agent:agent /home/agent/.yarnrc.yml
# For environments. A package's scripts ask `policy-rc.d` before they start a service, and it always says no.
COPY install-packages.sh ask.sh set-up.sh ./
COPY bin /usr/local/bin
RUN chmod 755 ask.sh set-up.sh /usr/local/bin /usr/local/bin/sudo /usr/local/bin/paddock-tool \
 && printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d && chmod 755 /usr/sbin/policy-rc.d \
 && install -d -m 1707 -g agent /var/lib/paddock-packages/tmp && touch /var/lib/paddock-packages/installed \
 && install -d -o agent -g agent /opt/tools
COPY prepare-toolchains.sh link-node-headers.sh ./
RUN sh prepare-toolchains.sh
COPY preload.cjs ./
RUN node --no-warnings --snapshot-blob=node.blob --build-snapshot preload.cjs
COPY npmrc daemon.sh ./
# For `daemon/disk`, whose one capability lets it in.
RUN install -d -m 700 /var/lib/paddock-saves
# Last, because it changes most often. `scripts/build-daemon.ts` writes it.
COPY dist daemon
# COPY keeps the modes of the checkout, which under a umask of 077 would hide these from the agent.
RUN chmod -R u=rwX,go=rX daemon npmrc package.json /usr/local/bin/sandbox-shim
# With no token, the daemon loads and then says so.
RUN sh daemon.sh 2>&1 | grep '^Error: PADDOCK_DAEMON_TOKEN' > /dev/null

# `paddock` is the image that comes with the installed paddock-sandbox. It has Node, Python, git and the agents.
FROM paddock

# Add what every sandbox should have. These lines run as root.
# RUN apt-get update && apt-get install --yes --no-install-recommends imagemagick

# Install an agent of your own here, and describe it under PADDOCK_AGENTS in wrangler.jsonc.
# ARG NPM_CONFIG_REGISTRY
# RUN npm install --global my-agent@1.2.3

# A folder called `files`, next to this file, can be copied from.
# COPY files/pip.conf /etc/pip.conf

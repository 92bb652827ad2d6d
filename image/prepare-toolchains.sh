#!/bin/sh
# Readies the image for compilers and package managers, those that come later from conda-forge included.
set -eu

# conda-forge's Go and Ruby call the C compiler and its helpers by these names.
for program in ar as c++ cc cpp g++ gcc ld nm objdump pkg-config ranlib strip; do
  ln -s "/usr/bin/$program" "/usr/local/bin/$(uname -m)-conda-linux-gnu-$program"
done
ln -s /usr/bin/vim.tiny /usr/local/bin/vim

# wget reads none of the variables that name a CA.
echo 'ca_certificate = /etc/cloudflare/certs/cloudflare-containers-ca.crt' > wgetrc
# The git guard refuses the request by which Git LFS would look for locks before each push.
git config --system lfs.locksverify false

chmod 644 wgetrc link-node-headers.sh
setpriv --reuid=agent --regid=agent --clear-groups env HOME=/home/agent sh link-node-headers.sh

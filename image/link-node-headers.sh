#!/bin/sh
# Puts the headers that came with the `node` on PATH where node-gyp keeps those that it has downloaded.
# A setting would do the same, but npm warns of it at every run, and it would not follow a change of Node.
set -eu

prefix=$(node -p 'path.resolve(process.execPath, "../..")')
cache="$HOME/.cache/node-gyp/$(node -p process.versions.node)"
rm -rf "$cache"
mkdir -p "$cache/deps/uv"
ln -s "$prefix/include" "$cache/include"
# conda's Node keeps the headers of libuv, OpenSSL and zlib beside its own.
ln -s "$prefix/include" "$cache/deps/uv/include"
# node-gyp downloads anew if this is lower than the version of its own layout.
echo 99 > "$cache/installVersion"

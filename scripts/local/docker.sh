#!/bin/sh
# wrangler's `docker`. wrangler always pulls, always builds for linux/amd64, and builds with flags that only buildx has.
if [ -n "$PADDOCK_BASE_IMAGE" ] && [ "$1" = pull ]; then
  exec docker image inspect --format '{{.Id}}' "$2"
fi
[ "$1" = build ] || exec docker "$@"

if [ -n "$PADDOCK_BASE_IMAGE" ] || ! docker buildx version > /dev/null 2>&1; then
  export DOCKER_BUILDKIT=0
fi
for argument; do
  shift
  case "$argument" in
    linux/amd64) set -- "$@" "$PADDOCK_DOCKER_PLATFORM" ;;
    --load | --provenance=*) [ "$DOCKER_BUILDKIT" = 0 ] || set -- "$@" "$argument" ;;
    *) set -- "$@" "$argument" ;;
  esac
done
if [ -n "$PADDOCK_BASE_IMAGE" ]; then
  set -- "$@" --build-arg "BASE_IMAGE=$PADDOCK_BASE_IMAGE" --build-arg "SHIM_IMAGE=$PADDOCK_SHIM_IMAGE" \
    --build-arg "MICROMAMBA_IMAGE=$PADDOCK_MICROMAMBA_IMAGE" \
    --build-arg "SHIM_PLATFORM=$PADDOCK_DOCKER_PLATFORM" --build-arg "NPM_CONFIG_REGISTRY=$PADDOCK_NPM_REGISTRY"
fi
exec docker "$@"

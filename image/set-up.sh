#!/bin/bash
# set-up.sh MARK COMMAND...   Runs an environment's set-up command as the agent, and then makes the folder MARK.
# MARK links to a file in each dependency folder that the command wrote to. An install that makes such a folder anew
# breaks the link, and so the command is run again. `daemon/environments/set-up.ts` reads it.
set -eu
mark=$1
shift
marks=${mark%/*}
ran_before=$([ ! -d "$mark" ] || echo yes)
rm -rf "$marks"
mkdir -p "$marks/new"
# Files are stamped from a clock that moves in ticks.
sleep 0.02

"$@" 2>&1 || {
  code=$?
  # A second `createdb` fails, and what the first one made is still there.
  [ -n "$ran_before" ] || exit "$code"
  echo "The set-up command was run again after an install, and ended with exit code $code."
}

is_written() {
  [ -n "$(find "$1" \( -name .cache -o -name __pycache__ \) -prune -o -type f -cnewer "$marks" -print -quit)" ]
}
count=0
while IFS= read -r -d '' folder; do
  if is_written "$folder" && touch "$folder/.paddock-set-up"; then
    ln -s "$folder/.paddock-set-up" "$marks/new/$((++count))"
  fi
done < <(find "$PWD" -maxdepth 4 -name .git -prune -o -type d \( -name node_modules -o -name .venv \) -prune -print0)
mv "$marks/new" "$mark"

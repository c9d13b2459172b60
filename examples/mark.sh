#!/bin/sh
# Marks submissions: sh mark.sh CHAPTER FOLDER...
# Each folder has a run.sh that takes a port and ends in `exec`. `socketlab` must be on the PATH.

command -v socketlab >/dev/null || { echo "socketlab is not on the PATH; run: cargo install --locked --path ." >&2; exit 1; }
chapter=$1
shift
port=${FIRST_PORT:-7800}
for folder in "$@"; do
    (cd "$folder" && exec sh run.sh "$port" >server.txt 2>&1) &
    server=$!
    sleep "${START_SECONDS:-2}"
    socketlab check "$chapter" "127.0.0.1:$port" >"$folder/check.txt" 2>&1
    echo "$folder: $(grep 'checks passed' "$folder/check.txt")"
    kill -9 "$server" 2>/dev/null
    wait "$server" 2>/dev/null
    port=$((port + 1))
done

#!/usr/bin/env python3
"""A chat client with no packages, from docs/wire/hello.md and docs/wire/ch03.md.

    python3 examples/chat_client.py [NAME [HOST [PORT]]]
"""

import json
import socket
import struct
import sys
import threading
import time

name = sys.argv[1] if len(sys.argv) > 1 else "Python"
host = sys.argv[2] if len(sys.argv) > 2 else "127.0.0.1"
port = int(sys.argv[3]) if len(sys.argv) > 3 else 7703

try:
    server = socket.create_connection((host, port), timeout=10)  # the server is never silent for that long
except OSError as error:
    sys.exit(f"cannot join {host}:{port}: {error}")
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
stream = server.makefile("rb")  # its read(n) waits for all n bytes, where recv(n) would not
one_writer = threading.Lock()  # two threads' frames must not mix


def send(message=None):
    """With no message, this is a heartbeat."""
    payload = json.dumps(message).encode() if message else b""
    with one_writer:
        server.sendall(struct.pack(">I", len(payload)) + payload)


def beat():
    try:
        while True:
            time.sleep(2)
            send()
    except OSError:
        pass  # the reading loop says what happened


def talk():
    with open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as lines:
        for line in lines:
            send({"type": "say", "text": line.rstrip("\n")})
    with one_writer:
        server.shutdown(socket.SHUT_WR)


def show(line):
    """Other people's text must not reach the terminal as escape codes."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), flush=True)


send({"chapter": "ch03", "version": 1, "name": name})
for job in beat, talk:
    threading.Thread(target=job, daemon=True).start()

while len(header := stream.read(4)) == 4:
    (length,) = struct.unpack(">I", header)
    if length > 1 << 20:
        sys.exit("that is not a chat server")
    if length == 0:
        continue
    message = json.loads(stream.read(length))
    kind = message["type"]
    if kind == "said":
        show(f"{message['name']}: {message['text']}")
    elif kind == "members":
        show("* here: " + ", ".join(member["name"] for member in message["members"]))
    elif kind in ("joined", "left"):
        show(f"* {message['name']} {kind}")
    elif kind in ("refused", "goodbye"):
        show(f"* {kind}: {message['reason']}")

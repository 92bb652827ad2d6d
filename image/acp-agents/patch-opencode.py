"""Mends two faults of OpenCode that no setting can. It fails on a version whose code differs: look at each again then."""
import sys

PATCHES = {
    # It has two readers of a checkout's settings. The newer ignores OPENCODE_DISABLE_PROJECT_CONFIG, and runs the
    # checkout's plugins at start. This leaves that reader with no file to look for.
    b'targets:[".opencode",...i.toReversed()]': b"targets:[]",
    # It passes each answer to a request for permission on to its own server, and waits for ever if that call fails.
    # A call can fail on a connection that the server is just closing for being idle, so each gets a new one.
    b"if(!t?.fetch)t={...t,fetch:(y)=>(y.timeout=!1,fetch(y))};": b"t={fetch:y=>fetch(y,{timeout:!1,keepalive:!1}),...t};",
}

with open(sys.argv[1], "r+b") as program:
    content = program.read()
    for old, new in PATCHES.items():
        program.seek(content.index(old))
        program.write(new.ljust(len(old)))

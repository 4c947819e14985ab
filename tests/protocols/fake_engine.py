"""A GTP engine that only passes, and has the fault that its first argument names.

It writes its process id, and that of any child, into the folder that its second argument names.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

fault, folder = sys.argv[1], Path(sys.argv[2])
(folder / str(os.getpid())).write_text(" ".join(sys.argv[3:]))
print("starting\n\x1b[1mout of coffee", file=sys.stderr, flush=True)
if fault == "dead":
    sys.exit(3)
if fault == "hang":
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    (folder / str(child.pid)).touch()
if fault == "noisy":
    print("Welcome!\n=======\n")

ANSWERS = {"off-board": "= Z30", "occupied": "= A1", "resign": "= Resign", "error": "? tired"}
for line in sys.stdin:
    name, answer = line.split()[0], "="
    if name == "genmove":
        if fault == "crash":
            os.abort()
        if fault == "hang":
            time.sleep(100)
        for _ in range(10**6 if fault == "babble" else 0):
            print("x" * 1000)
        if fault == "noisy":
            sys.stderr.write("x" * 500_000)
        answer = ANSWERS.get(fault, "=  PASS ")
    elif name == "boardsize" and fault == "small":
        answer = "? unacceptable size"
    elif name == "play" and fault == "refuse":
        answer = "? illegal move"
    elif name == "final_score":
        answer = "= B+1" if fault == "partisan" else "? cannot\r\nscore"
    print(answer, end="\r\n\r\n", flush=True)
if fault == "stubborn":
    time.sleep(100)

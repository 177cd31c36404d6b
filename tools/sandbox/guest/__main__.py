"""The nursery: it forks JavaScript helpers, and kills every helper when Hive's process ends.

A fork is far cheaper than a new interpreter, and shares its memory. The nursery never sees a call,
so a helper inherits nothing of another's. It runs without site-packages and imports nothing of Hive.
"""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress


def main(control: socket.socket, memory_limit: int) -> None:
    from engine import Engine

    engine = Engine(memory_limit)
    gc.freeze()  # A collection in a child would copy the pages that it shares.
    children: set[int] = set()
    adopted: set[int] = set()
    dying: set[int] = set()  # A child is reaped only once it is released, so its id is never another's.
    try:
        while True:
            request, descriptors, _, _ = socket.recv_fds(control, 32, 1)
            if not request:
                return
            verb, pid = request.split()[0], int(request.split()[1])
            if verb == b"fork":
                if not (pid := os.fork()):
                    try:
                        control.close()
                        engine.serve(descriptors[0])
                    finally:
                        os._exit(0)
                os.close(descriptors[0])
                children.add(pid)
            elif verb == b"adopt":
                adopted.add(pid)
            elif pid in children:
                os.kill(pid, signal.SIGKILL)
                children.remove(pid)
                dying.add(pid)
            else:
                adopted.discard(pid)
            control.sendall(b"%d" % pid)
            dying = {pid for pid in dying if not os.waitpid(pid, os.WNOHANG)[0]}
    finally:
        for pid in children | adopted:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    # These reach the whole process group, while Hive is still finishing the calls that it has begun.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.path.append(sys.argv[1])
    main(socket.socket(fileno=0), int(sys.argv[2]))

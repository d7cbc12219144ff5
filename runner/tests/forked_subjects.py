"""Stands in for the sandbox with forks of one process that has PyTorch loaded, which takes a second each time.

The supervisor starts `relay` where it would start bubblewrap. That hands the supervisor's channel and its own output
to `serve`, whose fork then answers as any subject does.
"""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def fork_server(folder, environment):
    """Gives the command to use in place of the sandbox's."""
    address = str(Path(folder) / "socket")
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        command = [sys.executable, __file__, "serve", str(listener.fileno())]
        server = subprocess.Popen(command, env=environment, cwd=folder, pass_fds=[listener.fileno()])
    with server:
        try:
            yield [sys.executable, "-S", __file__, "relay", address]
        finally:
            server.kill()


def relay(address, *subject_command):
    channel = int(subject_command[-1])
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], [channel, sys.stdout.fileno()])
        os.close(channel)
        # Until the fork ends.
        connection.recv(1)


def serve(listener_number):
    from kernelindex_runner.children import startup, subject

    startup.die_with_parent()
    startup.import_torch()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=int(listener_number))
    while True:
        connection, _ = listener.accept()
        with connection:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _, (channel, output), _, _ = socket.recv_fds(connection, 1, 2)
                os.dup2(output, sys.stdout.fileno())
                os.dup2(output, sys.stderr.fileno())
                # Or every fork would draw the same numbers.
                sys.modules["torch"].seed()
                sys.argv[1:] = [str(channel)]
                try:
                    subject.main()
                finally:
                    os._exit(0)


if __name__ == "__main__":
    {"serve": serve, "relay": relay}[sys.argv[1]](*sys.argv[2:])

import argparse
import sys
from collections.abc import Sequence

from kernelindex_runner import __version__, measure_command
from kernelindex_runner.agent.commands import add_commands
from kernelindex_runner.doctor import command as doctor_command
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.reproduce import command as reproduce_command


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="kernelindex-runner", description="Checks and times PyTorch kernels.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    measure_command.add_command(subparsers)
    reproduce_command.add_command(subparsers)
    doctor_command.add_command(subparsers)
    add_commands(subparsers)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except RunnerError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        sys.stdout = None  # Its reader has gone, and Python would flush it once more at exit.
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130

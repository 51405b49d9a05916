"""The `feint` command, which becomes the program that this package carries."""

import os
import signal
import sys

from ._process import FeintError, environment, program


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execve(program(), [program(), *sys.argv[1:]], environment())
    except FeintError as error:
        sys.exit(f"feint: {error}")


if __name__ == "__main__":
    main()

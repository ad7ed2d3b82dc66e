"""The `supertml` command."""

import signal
import sys

from . import _native


def main() -> int:
    # The program handles Ctrl-C itself, where Python's handler would wait for it to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["supertml", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

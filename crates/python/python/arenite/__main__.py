"""The command `arenite`."""

import signal
import sys

from arenite import _native


def main() -> None:
    # Python's own handler would wait until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["arenite", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

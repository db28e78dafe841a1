"""The `discolab` command."""

import sys

_INTERRUPTED = 130


def main() -> int:
    try:
        from discolab.cli import execute  # Here, so that Ctrl-C is quiet while it loads too.

        return execute()
    except KeyboardInterrupt:
        return _INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())

"""Run the command in the arguments until standard input closes, and then stop it by its pid.

The system closes that pipe however the parent ends, so even a killed run leaves no broker behind.
"""

import os
import subprocess
import sys

_GRACE_SECONDS = 5


def main() -> None:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    # The child alone holds the log now, so its reader sees the end if the child dies.
    os.close(sys.stderr.fileno())
    sys.stdin.buffer.read()
    child.terminate()
    try:
        child.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


if __name__ == "__main__":
    main()

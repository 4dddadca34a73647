"""Stop an installation at once where a requirement has no wheel, rather than after minutes of compiling."""

import platform
import sys

DOCKER = "or use Docker: see docs/guides/deployment.md."

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit("Python 3.11 to 3.14 is needed. Name it, as in: make run PYTHON=python3.12")
if sys.platform == "darwin" and platform.machine() != "arm64":
    sys.exit("Numba has no build for Intel Macs. On Apple silicon use a Python for arm64, " + DOCKER)
if sys.platform == "darwin" and int(platform.mac_ver()[0].split(".")[0]) < 15:
    sys.exit("OpenCV needs macOS 15 or newer. Upgrade, " + DOCKER)

import sys

collect_ignore_glob = [] if sys.platform == "linux" else ["*.py"]  # they use /proc and prlimit

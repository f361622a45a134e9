import sys
from pathlib import Path

from benchmarks.joint import margins, speed

TABLES = {"margins": margins.table, "speed": speed.table}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        if name in TABLES:
            TABLES[name]()
        else:
            margins.whole_survey(Path(name))
        print()

"""A script that reads an SPSS or Stata file from standard input, and prints it as JSON.

A damaged file can crash pyreadstat's C code, so that runs here and not in the server's process.
The arguments are the program's name and pyreadstat's options as JSON.
"""

import io
import json
import sys
from collections.abc import Callable
from typing import Any

import pyreadstat

_READERS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "SPSS": pyreadstat.read_sav,
    "Stata": pyreadstat.read_dta,
}


def main(program: str, options: str) -> None:
    stream = io.BytesIO(sys.stdin.buffer.read())
    read = _READERS[program]
    values, about = read(stream, user_missing=True, output_format="dict", **json.loads(options))
    variables = [
        {
            "name": name,
            "question": about.column_names_to_labels.get(name) or "",
            "labels": list(about.variable_value_labels.get(name, {}).items()),
            "ranges": about.missing_ranges.get(name, []),
            "is_text": about.readstat_variable_types[name] == "string",
            "bytes": about.variable_storage_width[name],
        }
        for name in about.column_names
    ]
    print(json.dumps({"variables": variables, "values": values}, default=str))


if __name__ == "__main__":
    main(*sys.argv[1:])

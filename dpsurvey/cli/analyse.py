"""`dpsurvey analyse`: estimates from a file of reports."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, BinaryIO

import click

from dpsurvey.cli.tables import printable
from dpsurvey.errors import InvalidInput

_PARAMETERS = {
    "p_yes_if_yes": "a: the chance of a yes report when the truth is yes.",
    "p_yes_if_no": "b: the chance of a yes report when the truth is no.",
    "epsilon": "The truth was kept with odds e^epsilon, and otherwise reversed.",
    "p": "The main chance of a named design.",
    "second_coin": "two-coin: the chance of a yes when the truth is not told.",
    "forced_yes": "forced-response: the chance of being told to say yes.",
    "forced_no": "forced-response: the chance of being told to say no.",
    "prevalence": "unrelated-question: the share of yes to the harmless question.",
}
_DESIGNS = """\b
Designs for --design, with their own options:
  warner              --p
  two-coin            --p [--second-coin]
  forced-response     --forced-yes --forced-no
  unrelated-question  --p --prevalence
  crosswise           --p
  triangular          --p
  direct
"""
_QUIET_SECONDS = 0.5
_ROW = click.IntRange(1, 2**31)


def _flag(name: str) -> str:
    """Return a field's flag. A fit that fails is refused at the field `regression`."""
    return "--regress" if name == "regression" else "--" + name.replace("_", "-")


def _design_options(function: Callable[..., None]) -> Callable[..., None]:
    for name, text in reversed(_PARAMETERS.items()):
        function = click.option(_flag(name), metavar="VALUE", help=text)(function)
    return function


def _echo(text: str, err: bool = False) -> None:
    """Print, with an escape for each character that the console cannot show."""
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err)


class _Progress:
    """Shows progress through a long file: one line redrawn on a terminal, or else one per 10%."""

    def __init__(self) -> None:
        self._start, self._shown = time.monotonic(), -1
        self._terminal = sys.stderr.isatty()

    def __call__(self, done: float) -> None:
        percent = int(100 * done) if self._terminal else int(10 * done) * 10
        quiet = time.monotonic() - self._start < _QUIET_SECONDS or percent == 100
        if percent > self._shown and not (quiet and self._shown < 0):
            self._shown = percent
            line = f"Reading: {percent}%"
            click.echo(f"\r{line}" if self._terminal else line, err=True, nl=not self._terminal)

    def close(self) -> None:
        if self._terminal and self._shown >= 0:
            click.echo(err=True)


def _as_typed(value: Any) -> Any:
    """Recover the accents of an argument that was typed in UTF-8 under an ASCII locale."""
    if isinstance(value, tuple):
        return tuple(map(_as_typed, value))
    if isinstance(value, str):
        with suppress(UnicodeError):
            return value.encode("utf-8", "surrogateescape").decode("utf-8")
    return value


def _split(lists: tuple[str, ...]) -> tuple[str, ...]:
    """Split at commas; a doubled comma is one that belongs to a name."""
    parts = (part for text in lists for part in text.replace(",,", "\0").split(","))
    return tuple(part.replace("\0", ",").strip() for part in parts if part.strip())


@click.command("analyse", epilog=_DESIGNS)
@click.argument("file", type=click.File("rb"))
@click.option("--answer", required=True, metavar="COLUMN", help="The column of yes/no reports.")
@click.option("--design", metavar="NAME", help="A classic design; see below.")
@_design_options
@click.option("--by", metavar="COLUMN", help="Compare the groups of this column.")
@click.option(
    "--regress",
    multiple=True,
    metavar="COLUMN,...",
    help="Logistic regression on these; age/10, age^2 and (age/10)^2 also work.",
)
@click.option("--categorical", multiple=True, metavar="COLUMN,...", help="Numbers that are groups.")
@click.option("--reference", multiple=True, metavar="COLUMN=GROUP", help="The baseline group.")
@click.option(
    "--weight", metavar="COLUMN", help="Weight each row by this column of survey weights."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--yes", multiple=True, metavar="TEXT", help="A report that means yes. Repeatable.")
@click.option("--no", multiple=True, metavar="TEXT", help="A report that means no. Repeatable.")
@click.option(
    "--missing",
    multiple=True,
    metavar="[COLUMN=]CODE",
    help="A cell with no value, in every column or in one. Repeatable.",
)
@click.option(
    "--not-missing", multiple=True, metavar="TEXT", help="A word such as NA that is a value."
)
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Use only these rows; with != use all others. Repeatable.",
)
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark.")
@click.option("--delimiter", metavar="SIGN", help="What separates the columns: a sign, or 'tab'.")
@click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1251.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--header-row", type=_ROW, metavar="N", help="The row of column names.")
@click.option("--first-row", type=_ROW, metavar="N", help="The first row of data.")
@click.option("--last-row", type=_ROW, metavar="N", help="The last row of data.")
def command(file: BinaryIO, as_json: bool, **given: Any) -> None:
    """Estimate from a CSV, TSV, xlsx, SPSS or Stata file of reports.

    Say how the yes/no answers were randomized with --p-yes-if-yes and --p-yes-if-no, with
    --epsilon, or with --design. Each VALUE is a number, a fraction such as 5/6, or a column's
    name. A file of reports exported by dpsurvey needs none of these.

    For a COLUMN, words that are in no other name are enough.
    """
    # Imported here so that `dpsurvey --help` does not wait for SciPy.
    from dpsurvey.cli.analyse_text import describe
    from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
    from dpsurvey.datafiles.formats import ReadOptions

    given = {name: _as_typed(value) for name, value in given.items()}
    given |= {name: _split(given[name]) for name in ("regress", "categorical")}
    given["design"] = given["design"] and given["design"].lower().replace("_", "-")
    reading = ReadOptions(**{name: given.pop(name) for name in ReadOptions.__annotations__})
    parameters = {name: text for name in _PARAMETERS if (text := given.pop(name)) is not None}
    request = AnalysisRequest(parameters=parameters, reading=reading, **given)
    try:
        with closing(_Progress()) as progress:
            result = analyse(file, request, progress)
    except InvalidInput as refusal:
        path = click.format_filename(getattr(file, "name", "file"))
        said = (p.worded(lambda f: path if f == "file" else _flag(f)) for p in refusal.problems)
        raise click.ClickException(printable("; ".join(said))) from None
    notes = [printable(note.worded(_flag)) for note in result.notes]
    if as_json:
        click.echo(json.dumps(result.as_json(), indent=2, allow_nan=False))
        for note in notes:
            _echo(note, err=True)
    else:
        _echo(describe(request, result, notes))

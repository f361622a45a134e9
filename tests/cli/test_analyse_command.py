import json
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from dpsurvey.analysis.designs import CLASSICS
from dpsurvey.cli import main
from dpsurvey.cli.analyse import command
from tests.support.needs import ROOT

# At a = 3/4 and b = 1/4 the true shares are 0.2 and 0.6.
SURVEY = "copied,région,year\n" + "".join(
    f"{int(n < yes)},{group},{1 + n % 3}\n"
    for group, yes in (("北京", 70), ("'=Zürich", 110))
    for n in range(200)
)


def run(flags, content=SURVEY):
    arguments = ["analyse", "-", "--answer", "copied", *flags.split()]
    return CliRunner().invoke(main, arguments, input=content.encode())


def test_json_has_the_promised_fields():
    found = json.loads(run("--design warner --p 3/4 --by région --regress région --json").stdout)
    assert (found["responses"], found["missing"]) == (400, 0)
    for name in ("shares", "pooled"):
        assert [share["value"] for share in found[name]] == ["yes", "no"]
        assert set(found[name][0]) == {"value", "estimate", "se", "low", "high", "wording"}
        assert found[name][0]["estimate"] == pytest.approx(0.4)
    (difference,) = found["differences"]
    assert (difference["second"], difference["estimate"]) == ("=Zürich", pytest.approx(-0.4))
    intercept, region = found["regression"]["terms"]
    assert intercept["name"] == "intercept"
    assert region["odds_ratio"]["estimate"] == pytest.approx((0.2 / 0.8) / (0.6 / 0.4))


def test_numbers_can_be_groups_with_a_chosen_reference():
    found = json.loads(run("--epsilon 2 --regress year --reference year=2 --json").stdout)
    names = [term["name"] for term in found["regression"]["terms"]]
    assert names == ["intercept", "year=1", "year=3"]


def test_rows_and_codes_are_chosen_by_flags_and_the_notes_spare_the_json():
    content = "copied,area,wave\n1,NA,9\n0,NA,9\n9,NA,9\n0,EU,9\n1,EU,8\n"
    flags = "--design direct --by area --where wave=9 --missing copied=9 --not-missing NA --json"
    result = run(flags, content)
    found = json.loads(result.stdout)
    assert {own["value"]: own["responses"] for own in found["by"]} == {"EU": 1, "NA": 2}
    assert found["missing"] == 1 and "which left out 1 row" in result.stderr


def test_text_says_in_words_whether_groups_differ_and_what_the_privacy_is():
    assert "marked * can be told apart" in run("--epsilon 1 --by région").stdout
    assert "cannot be told apart" in run("--epsilon 1 --by year").stdout
    assert "no epsilon" in run("--design triangular --p 0.25").stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "--design"),
        ("--p-yes-if-yes 0.8", "--p-yes-if-no: is needed"),
        ("--p-yes-if-yes 1/0 --p-yes-if-no 0", "no column '1/0'"),
        ("--epsilon 1 --design warner --p 0.7", "--epsilon: does not go"),
        ("--p-yes-if-yes 0.9 --p-yes-if-no 1/1,000", "no column '1/1,000'"),
        ("--epsilon 11", "from 0.01 to 10"),
        ("--epsilon 1 --regress year,year/2", "collinear"),
        ("--epsilon 1 --regress year/2^2", "(year/2)^2"),
        ("--epsilon 1 --regress copied", "by itself"),
        ("--epsilon 0.5 --regress région", "separation"),
        ("--epsilon 1 --regress year --reference year=9", "no group '9'"),
        ("--epsilon 1 --encoding rot13", "--encoding"),
    ],
)
def test_refusal_is_one_message_on_standard_error(flags, words):
    result = run(flags)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert words in result.stderr


@pytest.mark.parametrize(
    ("flags", "content", "words"),
    [
        ("", "copied\n1\n", "--design: .* --epsilon, .* --p-yes-if-yes and --p-yes-if-no"),
        ("--epsilon 1", "copied\n1\n2\n", "--yes 1 --no 2, or --yes 2 --no 1"),
        (
            "--epsilon 1",
            "copied\n{sheet}\n",
            "'{sheet}' .* --missing, .* --first-row or --last-row",
        ),
        ("--epsilon 1", "copied\n1,2\n1;2\n1|2\n1\t2", "--delimiter, --header-row or --last-row"),
        ("--epsilon 1 --categorical year", SURVEY, "--categorical: .* --regress"),
        ("--epsilon 1 --regress year --reference year", SURVEY, "--reference: .* COLUMN=GROUP"),
        ("--epsilon 1 --regress year,year/2", SURVEY, "--regress: these terms"),
    ],
    ids=lambda value: value[:30],
)
def test_refusal_names_the_flags_that_settle_it(flags, content, words):
    assert re.search(words, run(flags, content).stderr)


def test_refusal_names_its_file_and_a_note_its_flag(tmp_path):
    path = tmp_path / ("a long name " * 9 + ".csv")
    arguments = ["analyse", str(path), "--answer", "copied", "--epsilon", "1"]
    path.touch()
    assert CliRunner().invoke(main, arguments).stderr == f"Error: {path}: it is empty\n"
    path.write_bytes("copied\tx\nsí\ta\n".encode("cp1252"))
    arguments += ["--delimiter", "tab"]
    note = "Read as Windows-1252. If accents look wrong, set --encoding.\n"
    assert note in CliRunner().invoke(main, arguments).stdout
    assert CliRunner().invoke(main, [*arguments, "--json"]).stderr == note


@pytest.mark.parametrize("flags", ["--epsilon 2 --by région", "--epsilon 0.5 --regress région"])
def test_control_codes_in_a_file_reach_neither_a_table_nor_a_refusal(flags):
    printed = run(flags, SURVEY.replace("北京", "x\x1b]0;\x07\x9by")).output
    assert "x?]0;??y" in printed
    assert printed.replace("\n", "").isprintable()


def test_progress_shows_on_a_long_file_only_and_spares_the_json(monkeypatch):
    assert run("--epsilon 1 --json").stderr == ""
    monkeypatch.setattr("dpsurvey.cli.analyse._QUIET_SECONDS", 0)
    result = run("--epsilon 1 --json", "copied,x\n" + "1,some text\n" * 60_000)
    assert result.stderr.endswith("0%\nReading: 100%\n")
    assert json.loads(result.stdout)["responses"] == 60_000


@pytest.mark.parametrize("encoding", ["ascii", "cp437"])
@pytest.mark.slow
def test_output_survives_a_narrow_console_and_a_pipe(encoding):
    flags = ["analyse", "-", "--answer", "copied", "--epsilon", "1", "--by", "région"]
    narrow = {"PYTHONIOENCODING": encoding, "LC_ALL": "C", "PYTHONUTF8": "0"}
    done = subprocess.run(
        [sys.executable, "-m", "dpsurvey", *flags],
        input=SURVEY.encode(),
        capture_output=True,
        env=os.environ | narrow,
    )
    assert done.returncode == 0, done.stderr
    assert rb"\u5317\u4eac" in done.stdout


def test_every_flag_and_design_is_documented():
    manual = (ROOT / "docs" / "analysis.md").read_text(encoding="utf-8")
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert [name for name in [*flags, *CLASSICS] if f"`{name}" not in manual] == []
    assert [name for name in CLASSICS if name not in command.epilog] == []

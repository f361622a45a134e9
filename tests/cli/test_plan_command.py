import json
import re

import pytest
from click.testing import CliRunner

from dpsurvey.cli import main
from tests.support.api import CAUGHT, COPIED, definition


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("", "--people"),
        ("--people 9 --expected-share 2", "--expected-share"),
        ("--people 9 --publish absent", "--publish"),
        ("--people 9 --publish ?", "--publish"),
        ("--people 9 --baseline 0.1", "--detect"),
    ],
)
def test_refusal_names_the_flag_at_fault(flags, named):
    result = CliRunner().invoke(main, ["plan", *flags.split()])
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: {named}: ")


def test_a_follow_up_also_has_its_margin_among_those_asked(tmp_path):
    (file := tmp_path / "survey.json").write_text(json.dumps(definition(COPIED, CAUGHT)))
    lines = CliRunner().invoke(main, ["plan", str(file), "--people", "5000"]).stdout.splitlines()
    everybody, asked = (
        float(re.search(r"\d+\.\d", line)[0]) for line in lines if line.startswith("caught")
    )
    assert asked > 2 * everybody

import pytest
from click.testing import CliRunner

from dpsurvey.cli import main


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

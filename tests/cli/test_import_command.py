import json

from click.testing import CliRunner

from dpsurvey.cli import main
from dpsurvey.model.survey import Survey
from tests.support.xlsforms import CAMPUS, workbook


def run(tmp_path, raw):
    (path := tmp_path / "Campus life.xlsx").write_bytes(raw)
    return CliRunner().invoke(main, ["import", str(path)])


def test_the_definition_is_printed_apart_from_what_was_left_out(tmp_path):
    result = run(tmp_path, workbook(CAMPUS))
    survey = Survey.parse(json.loads(result.stdout))
    assert (result.exit_code, survey.title, survey.slug) == (0, "Campus life", "campus-life")
    assert list(survey.by_id) == ["consent", "age", "food", "caught", "copied", "lied"]
    assert "drove: the condition was (${consent} = 'yes') and (${age} >= 18)" in result.stderr
    assert "can give its writer away: story" in result.stderr


def test_a_file_that_is_no_form_prints_only_the_reason(tmp_path):
    result = run(tmp_path, b"")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "it is not an XLSForm" in result.stderr

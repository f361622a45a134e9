import re

import pytest

from dpsurvey.model.question_types import QUESTION_TYPES, SETTINGS
from dpsurvey.web.type_templates import type_words
from tests.support.needs import ROOT


@pytest.mark.parametrize("name", QUESTION_TYPES)
def test_each_type_has_a_name_and_a_label_for_each_setting(app, name):
    with app.app_context():
        words = type_words(name)
    assert words["name"]
    assert set(SETTINGS[name]) <= words["settings"].keys()


def test_no_page_script_or_service_branches_on_a_questions_type():
    names = "|".join(QUESTION_TYPES)
    branch = re.compile(rf"""(\.type\s*(===?|!==?|in\s*\()|"type", "eq",)\s*["']({names})["']""")
    assert branch.search('{% if question.type == "number" %}')
    kinds = {"dpsurvey": "*.py", "templates": "*.html", "static": "*.js"}
    files = [path for folder, kind in kinds.items() for path in (ROOT / folder).rglob(kind)]
    # The importer's job is to turn another format's types into ours.
    files = [path for path in files if path.parent.name != "xlsform"]
    assert [path for path in files if branch.search(path.read_text(encoding="utf-8"))] == []

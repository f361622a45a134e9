import re

import pytest
from babel.messages import mofile, pofile
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg

from dpsurvey.model.languages import OWN_LANGUAGES
from dpsurvey.web.assets import TRANSLATIONS
from tests.support.needs import ROOT


def forms(text):
    return tuple(text) if isinstance(text, list | tuple) else (text,)


def messages_in_use():
    with (TRANSLATIONS / "babel.cfg").open() as file:
        methods, options = parse_mapping_cfg(file)
    return {forms(found[2]) for found in extract_from_dir(ROOT, methods, options)}


@pytest.mark.parametrize("language", OWN_LANGUAGES[1:])
def test_every_message_is_translated_with_its_numbers_and_compiled(language):
    folder = TRANSLATIONS / language / "LC_MESSAGES"
    with (
        (folder / "messages.po").open("rb") as source,
        (folder / "messages.mo").open("rb") as built,
    ):
        written, compiled = (
            {forms(m.id): forms(m.string) for m in catalog if m.id}
            for catalog in (pofile.read_po(source), mofile.read_mo(built))
        )
    assert written.keys() == messages_in_use()
    assert compiled == written
    for english, translations in written.items():
        for translated in translations:
            assert translated
            placeholders = [
                set(re.findall(r"%\(\w+\)s", text)) for text in (english[0], translated)
            ]
            assert placeholders[0] == placeholders[1]
    assert "Model-made" in (folder / "messages.po").read_text(encoding="utf-8")

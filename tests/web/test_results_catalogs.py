"""The catalogs of the public results."""

import re
from functools import cache

import pytest
from babel.messages import mofile, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.plurals import get_plural

from dpsurvey.model.languages import OWN_LANGUAGES
from dpsurvey.web.assets import TRANSLATIONS
from tests.support.needs import ROOT

pytestmark = pytest.mark.parametrize("language", OWN_LANGUAGES[1:])


def forms(text):
    return tuple(text) if isinstance(text, list | tuple) else (text,)


@cache
def messages_in_use():
    with (TRANSLATIONS / "results.cfg").open() as file:
        methods, options = parse_mapping_cfg(file)
    keywords = DEFAULT_KEYWORDS | {"say": None, "say_counted": (1, 2)}
    return {forms(found[2]) for found in extract_from_dir(ROOT, methods, options, keywords)}


def catalog(language, name):
    read = pofile.read_po if name.endswith(".po") else mofile.read_mo
    with (TRANSLATIONS / language / "LC_MESSAGES" / name).open("rb") as file:
        return {forms(own.id): forms(own.string) for own in read(file) if own.id}


def numbers_in(text):
    return sorted(re.findall(r"%\(\w+\)s|%|\d+", text))


def test_every_message_is_translated_with_its_numbers_and_compiled(language):
    written = catalog(language, "results.po")
    assert written.keys() == messages_in_use()
    assert catalog(language, "results.mo") == written
    for english, translations in written.items():
        assert len(translations) == (get_plural(language).num_plurals if english[1:] else 1)
        for translated in translations:
            assert translated and numbers_in(translated) == numbers_in(english[0]), english
            assert not re.search("[<>&]", translated), "a message is not escaped on a page"
    source = TRANSLATIONS / language / "LC_MESSAGES" / "results.po"
    assert "Model-made" in source.read_text(encoding="utf-8")

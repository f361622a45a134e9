"""A column with very many distinct cells is kept packed, which must change no result."""

import io
import random

import pytest

from dpsurvey.datafiles import packed_texts
from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
from dpsurvey.datafiles.packed_texts import TextCoder


@pytest.fixture
def pack_early(monkeypatch):
    def pack_early():
        monkeypatch.setattr(packed_texts, "MOST_UNPACKED", 5)
        monkeypatch.setattr(packed_texts, "_BLOCK_TEXTS", 7)

    return pack_early


@pytest.mark.parametrize("seed", range(5))
def test_each_cell_gets_its_own_text_back_and_repeats_share_one(pack_early, seed):
    pack_early()
    draws, coder = random.Random(seed), TextCoder()
    cells = [draws.choice(["", "é\n", "x"]) + str(draws.randrange(60)) for _ in range(400)] + [""]
    for start in range(0, len(cells), 23):
        coder.add(cells[start : start + 23])
    texts, codes = coder.finish()
    assert [texts[code] for code in codes] == [cell.replace("\n", " ") for cell in cells]
    assert list(texts) == texts[:] == [own.replace("\n", " ") for own in dict.fromkeys(cells)]


def test_an_analysis_is_the_same_either_way(pack_early):
    def results():
        request = AnalysisRequest("answer", "direct", {}, "group", ("income", "group"))
        return analyse(io.BytesIO(content.encode()), request).as_json()

    draws = random.Random(0)
    incomes = ("NA" if n % 97 == 0 else draws.randrange(5000) / 4 for n in range(40_000))
    rows = (f"{draws.randrange(2)},{own},g{draws.randrange(8)}\n" for own in incomes)
    content = "answer,income,group\n" + "".join(rows)
    unpacked = results()
    pack_early()
    assert results() == unpacked

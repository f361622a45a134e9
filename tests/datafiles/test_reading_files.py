import csv
import io
import json
import zipfile

import numpy as np
import pytest

from dpsurvey.datafiles.analyse import AnalysisRequest, analyse
from dpsurvey.datafiles.formats import MAX_BYTES, ReadOptions
from dpsurvey.datafiles.reader import open_file
from tests.support.files import refused, workbook

HEADER = ["copied", "city", "hours", "copied_a", "copied_b"]
_rng = np.random.default_rng(0)
ROWS = [
    [int(_rng.random() < 0.45), ["Zürich", "Genève, GE"][n % 2], n % 9 * 1.125, a, 1 - a]
    for n, a in enumerate([0.75, 0.75, 0.875] * 80)
]
ROWS[3][0] = ROWS[5][2] = None
TITLE = [["Survey, spring; copied"], ["copied"], []]


def text(rows=(HEADER, *ROWS), **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def changed(change):
    return [HEADER, *([change(n, i, c) for i, c in enumerate(row)] for n, row in enumerate(ROWS))]


def run(content, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return analyse(stream, AnalysisRequest("copied", **options))


def results(content, **options):
    found = run(content, by="city", regress=("hours", "city"), **options).as_json()
    return json.loads(json.dumps(found), parse_float=lambda number: round(float(number), 9))


WORDS = [["no", "No ", "FALSE", "0", "N", "0.0"], ["yes", " YES", "true", "1", "y", "1,0"]]
COMMAS = changed(lambda n, i, c: str(c).replace(".", ",") if isinstance(c, float) else c)
SAVED = {
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16 tsv": text(delimiter="\t").encode("utf-16"),
    "utf-32": text().encode("utf-32"),
    "windows-1252": text().encode("cp1252"),
    "old mac lines": text(lineterminator="\r"),
    "semicolons and decimal commas": text(COMMAS, delimiter=";"),
    "quoted decimal commas": text(COMMAS),
    "declared delimiter": "sep=;\n" + text(delimiter=";"),
    "title": text([*TITLE, HEADER, *ROWS]),
    "empty rows": text([[], HEADER, *ROWS[:9], [], *ROWS[9:], [""] * 5, []]),
    "joined files": text([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
    "joined files with marks": text([HEADER, *ROWS[:9]]).encode("utf-8-sig")
    + text([HEADER, *ROWS[9:]]).encode("utf-8-sig"),
    "spaces": text(quoting=csv.QUOTE_ALL).replace('","', '\u00a0" , " '),
    "words": text(changed(lambda n, i, c: WORDS[c][n % 6] if i == 0 and c is not None else c)),
    "NA": text(changed(lambda n, i, c: "NA" if c is None else c)),
    "case": text(changed(lambda n, i, c: c.upper() if i == 1 and n < 9 else c)),
    "split accents": text().replace("ü", "u\u0308"),
    "percent and fractions": text().replace("0.75,0.25", "75%,1/4"),
    "xlsx with a codebook": workbook([HEADER, *ROWS], [["copied", "Have you copied?"]]),
    "xlsx with a cover and a title": workbook([["Notes"]], [*TITLE, HEADER, *ROWS]),
    "xlsx of text": workbook(COMMAS),
}


def test_clean_file_gives_the_mean_of_the_debiased_reports():
    found = results(text())
    z = [(y - b) / (a - b) for y, _, _, a, b in ROWS if y is not None]
    assert (found["responses"], found["missing"], found["regression"]["missing"]) == (239, 1, 1)
    assert found["shares"][0]["estimate"] == pytest.approx(np.mean(z))
    assert [group["value"] for group in found["by"]] == ["Genève, GE", "Zürich"]


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.slow
def test_file_gives_the_same_result_however_it_was_saved(way):
    assert results(SAVED[way]) == results(text())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_is_read(encoding):
    assert results(text().encode(encoding)) == results(text())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_a_large_file_is_not_misjudged_where_its_sample_ends(encoding, monkeypatch):
    monkeypatch.setattr("dpsurvey.datafiles.delimited._SAMPLE_BYTES", 5000)
    for shift in range(12):
        content = ("copied,x," + "y" * shift + "\n1,北👍京," * 3000).encode(encoding)
        assert run(content, design="direct", by="x").groups.labels == ["北👍京"]


UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
WESTERN = ["é", "sí", "ÅÄÖ", "ÉTÉ", "£3", "µg", "don’t", "***", "0.75", "charset=cp1252 ñ"]
OTHER_SCRIPTS = ["北京", "دبي", "Казань", "ใช่", "👍"]


@pytest.mark.parametrize("label", WESTERN + OTHER_SCRIPTS)
@pytest.mark.slow
def test_label_keeps_its_spelling_in_every_encoding_however_short_the_file(label):
    for encoding in UNICODE + ["cp1252"] * (label in WESTERN):
        # UTF-16 can be mistaken only for a file of an even length, so both lengths are tried.
        for rows, ending in [(1, ""), (1, "\n"), (300, ""), (300, "\n")]:
            content = ("copied,x" + f"\n1,{label}" * rows + ending).encode(encoding)
            found = run(content, design="direct", by="x")
            assert found.groups.labels == [label], encoding
            assert bool(found.notes) == (encoding == "cp1252" and not label.isascii())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_large_file_decides_its_encoding(encoding):
    content = "copied,x,padding\n" + f"1,a,{'x' * 1000}\n" * 12_000 + "0,é,\n"
    assert run(content.encode(encoding), design="direct", by="x").groups.labels == ["a", "é"]


@pytest.mark.parametrize("encoding", [None, "utf-8", "cp1252"])
@pytest.mark.parametrize("row", [2, 200, 201, 2500])
def test_bytes_that_are_not_text_are_refused_at_their_row(row, encoding):
    content = b"copied,x\n" + b"1,abcde\n" * (row - 2) + b"0,\x81\n1,a\n"
    with refused(f"row {row:,} is not .* text.*--encoding"):
        run(content, design="direct", reading=ReadOptions(encoding))


def test_a_damaged_file_with_a_mark_is_refused_and_not_read_as_another_encoding():
    rows = "x,copied\n" + "Málaga,1\n" * 5
    for content in (rows.encode("utf-8-sig") + b"M\xe1laga,0\n", rows.encode("utf-16") + b"M"):
        with refused("row 7 is not utf-(8|16) text"):
            run(content, design="direct", by="x")


def test_every_row_left_out_is_counted():
    found = run("copied,x\n1,a\n\n,\nNA,b\n0\n,\n", design="direct")
    assert (found.summary.responses, found.summary.missing, found.empty_rows) == (2, 2, 2)
    assert run("copied\n1\n\n0\n\n", design="direct").summary.missing == 1


@pytest.mark.parametrize(
    ("content", "words", "settle"),
    [
        ("copied\n1\n2\n2\n", "row 3, column 'copied'.*--yes 1 --no 2", {"yes": ("1",)}),
        ("copied\n2\n1\n1\n", "row 2, column 'copied'.*--yes", {"yes": ("2",), "no": ("1",)}),
        ("copied\n1\n0\n99\n0", "row 4.*--missing", {"reading": ReadOptions(missing=("99",))}),
        ("copied\n1\n0\n0\nsum", "row 5.*--last-row", {"reading": ReadOptions(last_row=4)}),
        ("copied\nText?\n1\n0\n0", "row 2.*--first-row", {"reading": ReadOptions(first_row=3)}),
        (
            "copied:x\n1:a\n0:b\n0:c",
            "--delimiter|copied:x",
            {"reading": ReadOptions(delimiter=":")},
        ),
        (
            "copied,x\n1,a\n0,Ѓ\n0,b".encode("cp1251"),
            "row 3.*--encoding",
            {"reading": ReadOptions(encoding="cp1251")},
        ),
    ],
)
def test_unclear_file_is_refused_with_the_option_that_settles_it(content, words, settle):
    with refused(words):
        run(content, design="direct")
    assert run(content, design="direct", **settle).summary.shares[1].estimate == pytest.approx(
        1 / 3
    )


def numbers(cells, delimiter=";", **options):
    content = text([["x", "y"], *([cell, 0] for cell in cells)], delimiter=delimiter)
    with open_file(io.BytesIO(content.encode()), ReadOptions(**options), None) as reader:
        return reader.read([0]).columns[0].numbers(or_groups=True)


def test_thousands_are_told_from_decimals_or_refused():
    assert list(numbers(["1.234", "2,5", "1 000", "−3", "３,５"])) == [1234, 2.5, 1000, -3, 3.5]
    assert list(numbers(["1,234", "2.5", "'-1"], ",")) == [1234, 2.5, -1]
    assert list(numbers(["1.234", "7"], ",")) == [1.234, 7]
    assert list(numbers(["1.234", "7"], decimal="comma")) == [1234, 7]
    for cell, delimiter in (("1.234", ";"), ("1,234", ","), ("1,234", "\t")):
        with refused(r"row 3, column 'x'.*--decimal"):
            numbers(["7", cell], delimiter)
    with refused(r"row 4, column 'x'.*--categorical"):
        numbers(["1", "2", "3+"])


def _zipped(name, content):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "it is empty"),
        (text([HEADER]), "no rows below"),
        ('copied,copied_a,copied_b\n1,1,0\n0,1,"0\n1,1,0\n', "row 3 has a quotation mark"),
        ("copied,copied_a,copied_b\n1,1,0\n0,0,75,0,25\n", "row 3 has 5 cells"),
        ("copied,copied_a,copied_b\n1,1,0\n0,75,0\n", "row 3, column 'copied_a'.*from 0 to 1"),
        ("copied,copied_a,copied_b\n1,1,0\n0,.5,.5\n", "row 3.*say nothing"),
        ("copied,copied_a,copied_b\nNA,1,0\n", "no row has a yes or a no"),
        ("copied,copied\n1,0\n", "both called"),
        ("copeid,x\n1,0\n", "Did you mean 'copeid'"),
        ("copied,x\n1,0\n", "--design"),
        ("copied,x,y\n1,0,\0\n1,0,0", "row 2 holds a zero byte"),
        (b"\xd0\xcf\x11\xe0 old", "Save it as xlsx"),
        (SAVED["xlsx of text"][:900], "damaged"),
        (_zipped("content.xml", "<ods/>"), "not an xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_broken_file_is_refused_with_its_cause(content, words):
    with refused(words):
        run(content)


def test_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "large.csv").open("w+b") as stream:
        stream.truncate(MAX_BYTES + 1)
        with refused("limit of 200 MiB"):
            analyse(stream, AnalysisRequest("copied"))


def test_long_file_reports_progress_and_leaves_the_stream_open():
    stream, seen = io.BytesIO(b"copied,x\n" + b"1,some text\n0,more text\n" * 50_000), []
    found = analyse(stream, AnalysisRequest("copied", "direct"), seen.append)
    assert found.summary.responses == 100_000
    assert seen == sorted(seen) and seen[0] < 0.5 and seen[-1] == 1
    assert not stream.closed

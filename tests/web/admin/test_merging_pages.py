import pytest

from tests.support.merging import AGREE, FAIR, open_with_reports

MERGE = "Only add a merged row"
HOSTILE = "<b>50%s</b> & more"


def merged_rows(visitor):
    rows = (hint.find_parent("tr") for hint in visitor.page.select("tbody th .soft"))
    return [(" ".join(row.th.stripped_strings), next(row.td.stripped_strings)) for row in rows]


def test_an_owner_merges_relabels_and_removes_and_repeats_do_no_harm(api, store, organiser):
    open_with_reports(api, store)
    organiser.visit("/admin/s/campus/questions/fair").press(
        MERGE, {"answers": AGREE["answers"]}
    ).resend()
    name = "Agree or Strongly agree"
    assert merged_rows(organiser) == [(f"{name} merged", "44%")]
    assert f"“{name}” 35%" in organiser.text
    organiser.press(MERGE, {"answers": AGREE["answers"], "label": "Content"})
    assert merged_rows(organiser)[0] == (f"Content {name}", "44%")
    assert api.read()["merges"] == [AGREE | {"label": "Content"}]
    assert organiser.press("Remove Content").resend().status == 200
    assert merged_rows(organiser) == []


def test_a_refused_merge_keeps_what_was_typed(api, store, organiser):
    open_with_reports(api, store)
    organiser.visit("/admin/s/campus/questions/fair").press(
        MERGE, {"answers": ["Agree"], "label": "Content"}
    )
    assert organiser.status == 422
    assert "at least two options" in organiser.page.select_one("details[open] [role=alert]").text
    assert (organiser.value("answers"), organiser.value("label")) == (["Agree"], ["Content"])


@pytest.mark.slow
def test_every_page_of_results_shows_the_merge_with_its_label_as_text(api, store, organiser):
    open_with_reports(api, store, merges=[AGREE | {"label": HOSTILE}])
    api.post("/releases/joint", {"share": 1, "by": ["school"]}).raise_for_status()
    for path in ("/admin/s/campus/report?by=school", "/s/campus/results", "/s/campus/report"):
        organiser.visit(path)
        assert f"{HOSTILE} Agree or Strongly agree" in dict(merged_rows(organiser))
        assert f"“{HOSTILE}”, among those who answered" in organiser.text
        assert not organiser.page.select("b")
    organiser.visit("/admin/s/campus/compare?question=fair&by=school")
    assert f"“{HOSTILE}” is more common in Arts and Letters than in Science" in organiser.text
    assert not organiser.page.select("b")


def test_saving_a_draft_drops_only_the_merges_that_lost_an_option(api, organiser):
    api.draft(FAIR, merges=[{"question": "fair", "answers": ["Disagree", "Neutral"]}, AGREE])
    builder, before = organiser.builder(), api.read()
    options = builder["fair"]["options"]
    builder.change("fair", options=[own for own in options if own["label"] != "Neutral"]).save()
    assert api.read()["merges"] == [AGREE]
    assert "were removed with their question or option" in builder.notes
    builder.change("fair", options=options).save()
    assert api.read() == before

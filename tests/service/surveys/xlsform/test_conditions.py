"""Skip logic against the meaning that the original conditions have in an XLSForm."""

import itertools
import random

import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.model.conditions import all_hold, clauses_of
from dpsurvey.model.responses import applicable_answers
from dpsurvey.service.surveys.xlsform import diagrams
from tests.support.xlsforms import CHOICES, imported, told

HEADER = "type | name | label | required | relevant\n"
START = f"""{HEADER}
    select_one abc | a | A | yes
    select_one yn | b | B | yes
    select_one abc | maybe | Maybe
    select_multiple abc | m | M
    select_one abc | after_b | After B | yes | ${{b}} = 'yes'
    integer | n | N
"""


def is_(question, *answers):
    return {"question": question, "answers": list(answers)}


def with_condition(condition, choices=CHOICES):
    return imported(f"{START} select_one yn | q | Q | | {condition}", choices)


def rule_of(form, name="q"):
    return form.survey.by_id[name].model_dump(mode="json")["show_if"]


@pytest.mark.parametrize(
    ("condition", "rule"),
    [
        ("${a}='b'", is_("a", "b")),
        ("“b” = ${a}", is_("a", "b")),
        ("${a} != 'b'", is_("a", "a", "c")),
        ("not(selected(${a}, 'a') or ${a} = 'c')", is_("a", "b")),
        ("${maybe} != ''", is_("maybe", "a", "b", "c")),
        ("count-selected(${m}) > 0", is_("m", "a", "b", "c")),
        ("${a} = 'a' or (${b} = 'no')", {"any": [is_("a", "a"), is_("b", "no")]}),
        ("selected(${m},'a')and selected(${m},'b')", {"all": [is_("m", "a"), is_("m", "b")]}),
        (
            "(selected(${m}, 'a') or selected(${m}, 'c')) and ${b} = 'no'",
            {"all": [is_("m", "a", "c"), is_("b", "no")]},
        ),
        ("${after_b} != 'a'", {"any": [is_("after_b", "b", "c"), is_("b", "no")]}),
        ("TRUE", None),
    ],
)
def test_a_condition_that_can_be_expressed_is_carried_over_without_remark(condition, rule):
    form = with_condition(condition)
    assert rule_of(form) == rule
    assert [kind for kind, names in told(form).items() if "q" in names] == []


@pytest.mark.parametrize(
    ("condition", "rule"),
    [
        ("${maybe} != 'a'", is_("maybe", "b", "c")),
        ("${maybe} != 'a' and ${b} = 'no'", {"all": [is_("maybe", "b", "c"), is_("b", "no")]}),
        ("${b} = 'no' or ${n} > 3", is_("b", "no")),
    ],
)
def test_a_condition_that_is_narrowed_is_quoted(condition, rule):
    form = with_condition(condition)
    assert rule_of(form) == rule
    assert f"the condition was {condition}. It is now that" in told(form)["NARROWED"]["q"]


@pytest.mark.parametrize(
    "condition",
    [
        "${n} >= 18",
        "${b} = 'yes' and ${n} >= 18",
        "not(selected(${m}, 'a'))",
        "${m} = 'a'",
        "${maybe} = ''",
        "${q} = 'yes'",
        "${b} = yes",
        "${b} = 'yes' AND ${a} = 'a'",
        "today() > date('2030-01-01')",
    ],
)
def test_nobody_is_asked_what_the_form_might_have_hidden(condition):
    form = with_condition(condition)
    assert "q" not in form.survey.by_id
    assert told(form)["UNMET"] == {"q": f"the condition was {condition}"}


def test_a_misspelt_answer_is_pointed_out():
    assert told(with_condition("${b} = 'Yes'")).keys() >= {"NEVER", "NO_SUCH_ANSWER"}
    assert told(with_condition("${b} != 'Yes'"))["NO_SUCH_ANSWER"] == {"q": "${b} != 'Yes'"}


def test_and_with_or_is_exact_on_a_page_of_its_own():
    form = with_condition("(${a} = 'a' or ${b} = 'no') and ${maybe} = 'c'")
    clauses = [{(c.question, *c.answers) for c in own} for own in form.survey.by_id["q"].clauses]
    assert sorted(clauses, key=len) == [{("maybe", "c")}, {("a", "a"), ("b", "no")}]
    assert "q" in told(form)["OWN_PAGE"]


def test_not_none_of_these_means_any_of_the_others():
    survey = f"""{HEADER} select_multiple abc | m | M | yes
        select_one yn | q | Q | | not(selected(${{m}}, 'none'))"""
    form = imported(survey, CHOICES + "abc | none | None of these")
    assert (rule_of(form), form.changes) == (is_("m", "a", "b", "c"), ())


def test_a_long_list_does_not_make_the_question_before_it_plain():
    places = "".join(f"place | p{n} | Place {n}\n" for n in range(31))
    survey = f"""{HEADER} select_one yn | hit | Hit? | yes
        select_one place | where | Where? | yes | ${{hit}} = 'yes'
        select_one place | home | Home? | yes
        select_one place | work | Work? | yes | ${{home}} = 'p1'"""
    form = imported(survey, CHOICES + places)
    randomized = {own.id: own.randomized for own in form.survey.questions}
    assert randomized == {"hit": True, "home": False, "work": False}
    assert told(form) == {
        "PLAIN": {"home": "", "work": ""},
        "PLAIN_FOLLOW_UP": {"where": "the condition was ${hit} = 'yes'"},
    }


def test_a_note_outside_a_conditional_group_is_still_seen_by_everybody():
    form = imported(f"""{HEADER} select_one yn | b | B | yes
        note | sorry | Sorry | | ${{b}} = 'no'
        begin group | g | G | | ${{b}} = 'yes'
        select_one yn | q | Q
        end group
        note | thanks | Thank you""")
    (note,) = form.survey.notes
    assert (note.id, note.after, note.show_if.answers) == ("sorry", "b", ("no",))
    assert (form.survey.closing_words, list(told(form)["MOVED"])) == ("Thank you", ["thanks"])


def test_a_chain_of_a_hundred_follow_ups_is_exact():
    rows = (f"select_one abc | q{n} | Q | yes | ${{q{n - 1}}} = 'a'" for n in range(1, 100))
    form = imported(f"{HEADER} select_one abc | q0 | Q | yes\n" + "\n".join(rows))
    assert (rule_of(form, "q99"), form.changes) == (is_("q98", "a"), ())


def test_conditions_that_would_take_too_long_are_refused(monkeypatch):
    with pytest.raises(InvalidInput, match="too intricate"):
        with_condition("not(" * 1500 + "${a} = 'a'" + ")" * 1500)
    monkeypatch.setattr(diagrams, "MAX_STEPS", 20)
    with pytest.raises(InvalidInput, match="too intricate"):
        with_condition("${a} = 'a'")


LISTS = {"yn": ["yes", "no"], "abc": ["a", "b", "c"], "num": ["1", "2", "3"], "xy": ["x", "y"]}
MORE_CHOICES = CHOICES + "".join(f"{k} | {n} | L{n}\n" for k in ("num", "xy") for n in LISTS[k])


def expression(rng, earlier, depth=2):
    """Return a condition twice: as XPath, and as Python on `v`, which holds XLSForm's strings."""
    if depth and rng.random() < 0.5:
        xpath, python = expression(rng, earlier, depth - 1)
        if (word := rng.choice(["and", "or", "and", "or", "not"])) == "not":
            return f"not({xpath})", f"(not {python})"
        other = expression(rng, earlier, depth - 1)
        return f"({xpath} {word} {other[0]})", f"({python} {word} {other[1]})"
    name, kind = rng.choice(earlier)
    ref, v = f"${{{name}}}", f"v['{name}']"
    if kind == "integer":
        return f"{ref} > 1", f"(float({v} or 'nan') > 1)"
    x = rng.choice(LISTS[kind.split()[1]])
    forms = [(f"selected({ref}, '{x}')", f"('{x}' in {v}.split())")] * 3 + [
        (f"{ref} = '{x}'", f"({v} == '{x}')"),
        (f"{ref} != '{x}'", f"({v} != '{x}')"),
        (f"{ref} != ''", f"({v} != '')"),
        (f"count-selected({ref}) = 1", f"(len({v}.split()) == 1)"),
    ]
    if kind.endswith("num"):
        forms += [(f"{x} {s} {ref}", f"({x} {s} float({v} or 'nan'))") for s in ("<", ">=", "!=")]
    return rng.choice(forms)


def random_form(rng):
    """Return the rows, all that is shown with its condition, and each question's answers."""
    rows, shown, answers, earlier, groups = [HEADER], [], {}, [], []
    kinds = [*(f"select_one {own}" for own in ("yn", "yn", "abc", "num")), "select_multiple xy"]

    def condition(chance):
        return expression(rng, earlier) if earlier and rng.random() < chance else ("", "True")

    for n in range(5):
        if earlier and rng.random() < 0.35:
            xpath, python = condition(0.8)
            rows.append(f"begin group | g{n} | {rng.choice(['Group', ''])} | | {xpath}")
            groups.append(python)
        kind, required = rng.choice(kinds + ["integer"] * (n == 1)), rng.random() < 0.7
        for name, own in ((f"q{n}", kind), (f"note{n}", "note"))[: 1 + (rng.random() < 0.4)]:
            xpath, python = condition(0.6)
            rows.append(f"{own} | {name} | {name} | {'yes' if required else ''} | {xpath}")
            shown.append((name, compile(" and ".join([*groups, python]), "<condition>", "eval")))
            earlier += [(name, own)] * (own != "note")
        values = LISTS.get(kind.split()[-1], [1, 2])
        if kind.startswith("select_multiple"):
            values = [[], ["x"], ["y"], ["x", "y"]]
        answers[f"q{n}"] = values + [None] * (not required)
        while groups and (n == 4 or rng.random() < 0.4):
            rows.append("end group")
            groups.pop()
    return "\n".join(rows), shown, answers


def shown_in_form(shown, given):
    v, names = {}, set()
    for name, condition in shown:
        answer = None
        if eval(condition, {"v": v}):
            names.add(name)
            answer = given.get(name)
        v[name] = " ".join(answer) if isinstance(answer, list) else str(answer or "")
    return names


def shown_here(survey, given):
    answers = applicable_answers(survey, given)
    names = set(answers) | set(survey.closing_words.split())
    for page in survey.pages:
        if all_hold(clauses_of(page.section and page.section.show_if), answers):
            notes = [own for own in page.parts if own in (survey.notes or ())]
            names |= {own.id for own in notes if all_hold(clauses_of(own.show_if), answers)}
    return names


def compare(seed):
    """Check one random form over all answers. Return how many of its conditions were exact."""
    rows, shown, answers = random_form(random.Random(seed))
    form = imported(rows, MORE_CHOICES)
    differing, sometimes_hidden, everything = set(), set(), {name for name, _ in shown}
    for values in itertools.product(*answers.values()):
        given = dict(zip(answers, values, strict=True))
        wanted, got = shown_in_form(shown, given), shown_here(form.survey, given) & everything
        assert got <= wanted, (rows, given)
        differing |= wanted - got
        sometimes_hidden |= everything - wanted
    said = told(form)
    reported = {*said.get("NARROWED", ()), *said.get("UNMET", ())}
    assert differing <= reported, rows
    assert differing == reported or "integer" in rows, rows
    return len(sometimes_hidden - differing - set(said.get("NEVER", ())))


@pytest.mark.parametrize("seeds", [range(5), pytest.param(range(5, 80), marks=pytest.mark.slow)])
def test_skip_logic_is_exact_over_all_answers_or_else_narrower_and_reported(seeds):
    assert sum(map(compare, seeds)) > len(seeds) / 2

"""Building a survey in Chromium, as an organiser does. Each step works at any width.

`build` makes a whole definition with the other steps. A condition is given as a pair: some words
of the earlier question, and the labels of the answers.
"""

import re

from playwright.sync_api import expect

from dpsurvey.model.conditions import AnyCondition, conditions_in
from dpsurvey.model.languages import english_name
from dpsurvey.model.layout import FilledGrid, Note
from tests.support.browsing import follow, press

_PASTE = """(box, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  box.select();
  const event = new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true});
  if (box.dispatchEvent(event)) document.execCommand("insertText", false, text);
}"""


def field(page, label):
    return page.locator("#editor").get_by_label(label, exact=True)


def click(page, name):
    page.locator("#builder").get_by_role("button", name=name, exact=True).last.click()


def status(page):
    return page.locator("#status")


def preview(page):
    """The page that the phone shows, and not one that is still loading behind it."""
    return page.frame_locator("iframe:not(.loading)").locator("body")


def saved(page):
    """Wait until all the work is saved as a valid draft."""
    expect(status(page)).to_have_text("Saved", timeout=30_000)


def kept(page):
    """Wait until work that is not valid yet has been kept."""
    expect(status(page)).to_contain_text("to fix", timeout=30_000)


def paste(box, lines):
    box.focus()
    box.evaluate(_PASTE, "\n".join(lines))


def start_survey(page, title):
    """Go from the list of surveys to the builder, with an empty survey."""
    follow(page, "New survey")
    follow(page, "Skip to the questions")
    name_survey(page, title)


def name_survey(page, title):
    page.get_by_label("Title").fill(title)
    press(page, "Start building")
    expect(page.locator("#toolbar")).to_be_visible()


def _show_outline(page):
    if not page.locator("#outline").is_visible():
        click(page, "Outline")


def open_entry(page, words):
    """Select the first entry of the outline that has these words."""
    _show_outline(page)
    page.locator(".entry", has=page.locator(".text", has_text=words)).first.click()


def unfold(page, summary):
    for closed in page.locator("#editor details:not([open]) > summary", has_text=summary).all():
        closed.click()


def add(page, kind):
    """Add an entry below the selected one, by the words on its button."""
    _show_outline(page)
    page.locator("#adding").get_by_role("button", name=f"Add {kind}", exact=True).click()


def set_id(page, name):
    unfold(page, "Advanced")
    field(page, "Id").fill(name)


def _answers(page, options, scale, protection, optional):
    if options:
        paste(field(page, "Option 1"), options)
    if scale:
        field(page, "Ready-made scale").select_option(scale)
        click(page, "Use this scale")
    if protection:
        field(page, "Protection").select_option(protection)
    if optional:
        page.get_by_label("Optional: respondents may skip it").check()


def add_question(page, text, kind=None, options=(), *, scale="", protection="", optional=False):
    """`kind` is a type's name in a definition. `protection` is "plain" or "unstored"."""
    add(page, "Question")
    field(page, "Question text").fill(text)
    if kind:
        field(page, "Type").select_option(kind)
    _answers(page, options, scale, protection, optional)


def add_grid(page, stem, rows, kind=None, options=(), *, scale="", protection="", optional=False):
    add(page, "Grid")
    field(page, "Words that the rows share").fill(stem)
    paste(field(page, "Row 1"), rows)
    if kind:
        field(page, "Type").select_option(kind)
    _answers(page, options, scale, protection, optional)


def add_section(page, title, description=""):
    add(page, "Section")
    field(page, "Section title").fill(title)
    if description:
        field(page, "Description").fill(description)


def add_note(page, text):
    add(page, "Note")
    field(page, "Note text").fill(text)


def add_arms(page, name, arms):
    add(page, "Random arms")
    field(page, "Name in the results").fill(name)
    paste(field(page, "Arm 1"), arms)


def show_in(page, arm):
    """Keep the selected entry to the arm that has this label."""
    field(page, "Shown in").select_option(label=arm)


def add_completion_codes(page, usual, *others):
    """Each of `others` is a code, some words of a plain question, and the labels of its answers."""
    open_entry(page, "Ending")
    unfold(page, "Advanced")
    field(page, "Completion code").fill(usual)
    for code, words, labels in others:
        click(page, "Add a code for some answers")
        condition = page.locator(".condition").last
        option = condition.locator("option", has_text=words).first
        condition.get_by_label("Plain question").select_option(option.get_attribute("value"))
        for label in labels:
            condition.get_by_label(label, exact=True).check()
        field(page, "Their code").last.fill(code)


def add_any_of(page, text, counted):
    add(page, "Any of these")
    field(page, "Name in the results").fill(text)
    for words, labels in counted:
        source = page.locator(".sources fieldset", has=page.locator("legend", has_text=words))
        for label in labels:
            source.first.get_by_label(label, exact=True).check()


def add_score(page, text, scales):
    add(page, "Score of scales")
    field(page, "Name in the results").fill(text)
    for words in scales:
        page.locator(".sources label", has_text=words).first.check()


def show_if(page, *conditions, match="all"):
    """Give the selected entry its skip logic."""
    for words, labels in conditions:
        click(page, "Add a condition")
        condition = page.locator(".condition").last
        option = condition.locator("option", has_text=words).first
        condition.get_by_label("Earlier question").select_option(option.get_attribute("value"))
        for label in labels:
            condition.get_by_label(label, exact=True).check()
    if len(conditions) > 1:
        field(page, "Any or all").select_option(match)


def add_language(page, name):
    _show_outline(page)
    page.locator("#entry-languages").click()
    field(page, "Language to add").select_option(label=name)
    click(page, "Add the language")
    click(page, "Close the message")


def translate(page, language, texts):
    """Fill in the selected entry's boxes, by their labels. A list is pasted from that box down."""
    page.get_by_label("Translate into").select_option(label=language)
    for label, text in texts.items():
        box = field(page, f"{label} in {language}")
        paste(box, text) if isinstance(text, list) else box.fill(text)


def _pairs(survey, conditions):
    """Name each question by its number, as the builder's lists do."""
    return [
        (
            re.compile(rf"^{survey.number(own.question)}\. "),
            [survey.by_id[own.question].labels()[name] for name in own.answers],
        )
        for own in conditions
    ]


def _finish(page, survey, part, **labels):
    """Give the selected entry its id, its skip logic and its texts. `labels` names their boxes."""
    set_id(page, part.id)
    if rule := getattr(part, "show_if", None):
        match = "any" if isinstance(rule, AnyCondition) else "all"
        show_if(page, *_pairs(survey, conditions_in(rule.clauses)), match=match)
    if getattr(part, "help", None):
        unfold(page, "Add help text")
        field(page, "Help text").fill(part.help)
    for tag, words in (part.translations or {}).items():
        texts = {label: getattr(words, name) for name, label in labels.items()}
        translate(page, english_name(tag), {name: own for name, own in texts.items() if own})


def _protection(question):
    return "plain" if question.plain else "randomized" if question.stored else "unstored"


def _settings(page, question):
    """Fill in what belongs to the question's type, but for the options in the first language."""
    for name in ("min", "max", "at_least"):
        if (value := getattr(question, name, None)) is not None:
            page.locator(f"#field-{name}").fill(f"{value:g}")
    for tag, words in (question.translations or {}).items():
        numbers = {own.id: number for number, own in enumerate(question.choices, 1)}
        texts = {f"Option {numbers[name]}": own for name, own in (words.options or {}).items()}
        translate(page, english_name(tag), texts)


def _options(question):
    return [option.label for option in getattr(question, "options", ())]


def _build_question(page, survey, question):
    label = "Name in the results" if question.combined else "Question text"
    if not question.combined:
        add_question(page, question.text, question.type, _options(question))
        page.get_by_label("Optional: respondents may skip it").set_checked(question.optional)
    elif isinstance(question.of[0], str):
        add_score(
            page, question.text, [re.compile(rf"^{survey.number(n)}\. ") for n in question.of]
        )
    else:
        add_any_of(page, question.text, _pairs(survey, question.of))
    field(page, "Protection").select_option(_protection(question))
    _settings(page, question)
    _finish(page, survey, question, text=label, help="Help text")


def _build_grid(page, survey, grid, rows):
    add_grid(page, grid.text, list(map(grid.row_text, rows)), rows[0].type, _options(rows[0]))
    _settings(page, rows[0])
    _finish(page, survey, grid, text="Words that the rows share")
    for number, row in enumerate(rows, 1):
        click(page, f"Settings of row {number}")
        field(page, "Protection").select_option(_protection(row))
        page.get_by_label("Optional: respondents may skip it").set_checked(row.optional)
        _finish(page, survey, row, help="Help text")
        for tag in (tag for tag, words in (row.translations or {}).items() if words.text):
            shown = survey.in_language(tag)
            (stem,) = (own for own in shown.grids if own.id == grid.id)
            translate(page, english_name(tag), {"Row": stem.row_text(shown.by_id[row.id])})
        click(page, "Back to the grid")


def _build_texts(page, survey, entry, **labels):
    _show_outline(page)
    page.locator(f"#entry-{entry}").click()
    for name, label in labels.items():
        field(page, label).fill(getattr(survey, name))
    for tag, words in (survey.translations or {}).items():
        texts = {label: getattr(words, name) or "" for name, label in labels.items()}
        translate(page, english_name(tag), texts)


def build(page, survey):
    """Build a Survey's texts, languages and entries into the empty survey that is on the page.

    Its privacy settings and its address are left as they are, and an option's id is its label.
    """
    for tag in survey.translations or ():
        add_language(page, english_name(tag))
    ending = {"closing_words": "Closing words", "support_contacts": "Support contacts"}
    _build_texts(page, survey, "ending", **ending)
    _build_texts(page, survey, "welcome", title="Title", description="Introduction")
    for sheet in survey.pages:
        if section := sheet.section:
            add_section(page, section.title, section.description)
            _finish(page, survey, section, title="Section title", description="Description")
        for part in sheet.parts:
            if isinstance(part, FilledGrid):
                _build_grid(page, survey, part.grid, part.rows)
            elif isinstance(part, Note):
                add_note(page, part.text)
                _finish(page, survey, part, text="Note text")
            else:
                _build_question(page, survey, part)
    saved(page)

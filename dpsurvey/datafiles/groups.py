"""Reading a column as the names of groups, which keep their spelling."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.datafiles.cells import DECIMAL, EMPTY, MISSING, WHOLE, YES, key, typed_key
from dpsurvey.datafiles.column import Column, is_yes_and_no
from dpsurvey.datafiles.text import listed, quoted, tidy
from dpsurvey.datafiles.tools import UNANSWERED
from dpsurvey.errors import InvalidInput


def _natural(label: str) -> list[tuple[int, float, str]]:
    """Return a key that sorts 2 before 10, and "Year 2" before "Year 10"."""
    parts = re.split(r"(^-?\d+(?:\.\d+)?|\d+)", key(label))
    return [(0, float(p), p) if i % 2 else (1, 0, p) for i, p in enumerate(parts) if p]


def _spellings(column: Column) -> list[tuple[str, str]]:
    """Return the group of each text, and the name that the text would give it."""
    if column.heading.verbatim:
        return [(text, text) for text in column.texts]
    # Where other cells are like 1,2, the cell 1,0 may list two choices. Elsewhere it is 1.
    may_list = any(
        "," in t and DECIMAL.fullmatch(t) and not WHOLE.fullmatch(t) for t in column.texts
    )
    found = []
    for text, own in zip(column.texts, column.keys, strict=True):
        if may_list and "," in text:
            found.append((text.casefold(), text))
        else:
            found.append((own, own if WHOLE.fullmatch(text) else text))
    return found


def read_groups(column: Column) -> tuple[list[str], Integers]:
    """Return sorted names, in their commonest spellings, and each entry's index or -1."""
    heading = column.heading
    # The empty cell of a box that was not ticked is a group like any other.
    is_box = heading.tick_box and len(set(column.keys) - MISSING - {UNANSWERED}) <= 1
    words = set() if is_box else {""}
    given = column.has_value(words if heading.verbatim else MISSING - {""} | words)
    spelled = _spellings(column)
    spellings: dict[str, Counter[str]] = {}
    for text in np.flatnonzero(given).tolist():
        group, name = spelled[text]
        spellings.setdefault(group, Counter())[name] += int(column.people[text])
    names = {group: seen.most_common(1)[0][0] for group, seen in spellings.items()}
    merged = given & [names.get(group) != name for group, name in spelled]
    column.remark(merged, "counted with the group that differs only in how it is typed")
    order = sorted(names, key=lambda group: (_natural(group), group))
    if is_yes_and_no(order):
        order.sort(key=YES.__contains__)  # No is the baseline, in whichever language.
    index = {group: code for code, group in enumerate(order)}
    codes = np.where(given, [index.get(group, -1) for group, _ in spelled], -1)
    labels = [heading.labels.get(names[group]) or names[group] or EMPTY for group in order]
    uses = Counter(labels)
    labels = [
        f"{label} ({names[group]})" if uses[label] > 1 else label
        for group, label in zip(order, labels, strict=True)
    ]
    return labels, np.asarray(codes[column.codes], dtype=np.intp)


def reference_group(column: Column, labels: Sequence[str], name: str) -> int:
    """Return the index of the group that has this name, or whose code this is."""
    label = column.heading.labels.get(tidy(name), "")
    for wanted in (tidy(name), label):
        if wanted in labels:
            return labels.index(wanted)
    for code, own in enumerate(labels):
        if typed_key(own) == typed_key(name):
            return code
    shown = listed([quoted(own) for own in labels])
    raise InvalidInput.at("reference", f"there is no group {quoted(name)}; there are {shown}")

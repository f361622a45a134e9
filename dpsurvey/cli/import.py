"""`dpsurvey import`: the definition for an XLSForm."""

import json
from itertools import groupby
from typing import BinaryIO

import click

from dpsurvey.service.surveys import xlsform


@click.command("import")
@click.argument("file", type=click.File("rb"))
def command(file: BinaryIO) -> None:
    """Print the definition for FILE, an XLSForm (.xlsx or .xls).

    What was left out or changed goes to standard error. Every question that can be randomized is.
    """
    form = xlsform.read(file, getattr(file, "name", "").strip("<>"))
    click.echo(json.dumps(form.survey.definition(), ensure_ascii=False, indent=1))
    for heading, changes in groupby(form.changes, lambda change: change.heading):
        click.echo(heading, err=True)
        for change in changes:
            between = "\n    " if change.is_detailed else " "
            click.echo(between.join([f"- {change.sentence}:", *change.lines]), err=True)
        click.echo(err=True)
    randomized = sum(question.randomized for question in form.survey.questions)
    click.echo(
        f"Questions that are randomized: {randomized} of {len(form.survey.questions)}. Set "
        '"randomized" to false on those that are not sensitive.',
        err=True,
    )

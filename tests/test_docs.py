import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from dpsurvey.cli import main
from tests.support.needs import ROOT

DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *DOCS]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def prose(page):
    """Return the page without its code blocks, where a comment would look like a heading."""
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """Return the file and the anchor, which may be empty, of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [(page.parent / path if path else page, anchor) for path, anchor in found]


def anchors(page):
    """Return the anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_command_is_in_the_reference():
    commands = main.list_commands(click.Context(main))
    assert "serve" in commands
    assert [name for name in commands if f"`dpsurvey {name}" not in REFERENCE] == []


@pytest.mark.slow
def test_every_api_route_is_documented(api):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    paths = api.public.get("/api/v1/openapi.json").json()["paths"]
    tails = [path.replace("/api/v1/surveys/", "/").replace("{slug}", "SLUG") for path in paths]
    assert [tail for tail in tails if tail not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_sections_lead_to_a_heading(page):
    sections = [(file, anchor) for file, anchor in links(page) if anchor]
    assert [(file.name, anchor) for file, anchor in sections if anchor not in anchors(file)] == []


def test_readme_lists_every_page():
    # A link to one section, made in passing, does not list its page.
    listed = {file for file, anchor in links(ROOT / "README.md") if not anchor}
    assert [page.name for page in DOCS if page not in listed] == []


@pytest.mark.skipif(not shutil.which("curl"), reason="there is no curl on PATH")
def test_script_in_the_reference_runs(server):
    script = re.search(r"```sh\n(API=.*?)```", REFERENCE, re.DOTALL)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "DPSURVEY_DATA": str(server.data)}
    command = ["sh", "-ec", script.replace("http://127.0.0.1:8000", server.url)]
    printed = subprocess.check_output(command, env=env, text=True)
    assert '"releases":[{"id":1' in printed

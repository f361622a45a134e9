"""An organiser's Markdown: emphasis, lists and links. It has no HTML, and fetches nothing."""

from collections.abc import Sequence
from typing import Any

from flask import Flask
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

_SCHEMES = ("https://", "http://", "mailto:", "tel:")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(_SCHEMES)


def _link(renderer: RendererHTML, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    """Open a link in a new tab, so that answers are not lost, and tell its site nothing."""
    tokens[at].attrSet("rel", "noreferrer")
    if str(tokens[at].attrs["href"]).lower().startswith("http"):
        tokens[at].attrSet("target", "_blank")
    return renderer.renderToken(tokens, at, *rest)


_PARSER = _Markdown("zero", {"breaks": True, "linkify": True}).enable(
    ["autolink", "emphasis", "escape", "heading", "link", "linkify", "list", "newline"]
)
_PARSER.add_render_rule("link_open", _link)
# A heading becomes a bold line, which cannot upset the order of the page's own headings.
_PARSER.add_render_rule("heading_open", lambda *_: "<p><strong>")
_PARSER.add_render_rule("heading_close", lambda *_: "</strong></p>\n")


def markdown(text: str | None) -> Markup:
    return Markup(_PARSER.render(text or ""))


def install(app: Flask) -> None:
    app.jinja_env.filters["markdown"] = markdown

"""Finds the code, the links and the anchors in the Markdown pages."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^ *(?P<fence>`{3,}|~{3,})(?P<language>.*)\n(?P<code>(?:.*\n)*?) *(?P=fence)$", re.MULTILINE)
SPAN = re.compile(r"`([^`]+)`")


class Snippet(NamedTuple):
    page: Path
    line: int
    language: str  # or "inline", for code within a sentence or a table
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    """The page with empty lines in place of its fenced blocks."""
    return FENCE.sub(lambda block: "\n" * block[0].count("\n"), read(page))


def snippets(page):
    def line(match, group):
        return match.string.count("\n", 0, match.start(group)) + 1

    for block in FENCE.finditer(read(page)):
        yield Snippet(page, line(block, "code"), block["language"].strip(), textwrap.dedent(block["code"]))
    for span in SPAN.finditer(prose(page)):
        yield Snippet(page, line(span, 1), "inline", " ".join(span[1].split()))


def relative_links(page):
    links = re.findall(r'(?:\]\(|\b(?:src|href)="|^\[[^]]+\]: +)([^\s)"]+)', SPAN.sub("", prose(page)), re.MULTILINE)
    return [link for link in links if not re.match(r"[a-z]+:", link)]


def anchors(page):
    """As GitHub names the headings."""
    headings = re.findall(r"^#+ +(.+)$", prose(page), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return [f"{name}-{names[:at].count(name)}" if name in names[:at] else name for at, name in enumerate(names)]

"""Every link in the manual leads somewhere, and so does every mention of the manual in the source."""

import os
import re
from functools import cache
from pathlib import Path

from tests.support.needs import PROJECT

CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
CODE_SPAN = re.compile(r"`[^`\n]*`")
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)\)")
PATH_OF_A_PAGE = re.compile(r"docs/(?<!/docs/)[\w/-]+\.md(?:#[\w-]+)?")  # not the end of a URL


def project_files(*suffixes):
    for folder, subfolders, names in os.walk(PROJECT):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name != "build"]
        yield from (Path(folder, name) for name in names if name.endswith(suffixes))


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text())


@cache
def anchors_of(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in HEADING.findall(prose_of(page))}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_every_relative_link_and_anchor_in_the_markdown_files_resolves():
    links = [
        (link, page)
        for page in project_files(".md")
        for link in RELATIVE_LINK.findall(CODE_SPAN.sub("", prose_of(page)))
    ]
    assert len(links) > 100
    assert [f"{page.relative_to(PROJECT)}: {link}" for link, page in links if not leads_somewhere(link, page)] == []


def test_every_page_that_the_source_names_exists():
    mentions = [
        (link, file)
        for file in project_files(".py", ".jinja", ".html", ".toml", ".yaml", ".example")
        for link in PATH_OF_A_PAGE.findall(file.read_text())
    ]
    readme = PROJECT / "README.md"
    assert len(mentions) > 10
    assert [
        f"{file.relative_to(PROJECT)}: {link}" for link, file in mentions if not leads_somewhere(link, readme)
    ] == []

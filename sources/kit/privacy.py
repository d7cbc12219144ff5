"""Takes accounts and machines out of text before it is published.

What comes out enters digests, as logs, source files and names, so these patterns are frozen.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from kernelindex.lib.text import printable
from runs.manifests.entry import Skipped

MAX_LOG_CHARACTERS = 200_000
_HOST = r"[a-z0-9](?:[\w.-]{0,200}[a-z0-9])?"
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")
# Each pattern's `name` is private wherever else it appears in the same log.
_HOMES = (
    re.compile(r"(?:/[\w.-]{1,60}){0,4}?/(?:home\d*|homes|users)/(?P<name>[\w.@-]+)", re.I),
    re.compile(r"\b[a-z]:\\+users\\+(?P<name>[^\\\n\"']{1,60}(?=\\)|[\w.-]+)", re.I),
    re.compile(r"(?<![\w.])/root\b"),
)
# A web address may have /users/ or /home/ in it, and is passed over whole.
_HOME_OR_ADDRESS = re.compile(
    "|".join([r"(?P<address>https?://[^\s\"'<>]*)", *(home.pattern.replace("?P<name>", "?:") for home in _HOMES)]), re.I
)
_ACCOUNTS = (
    re.compile(r"(?<![\w.])/(?:data\d*|scratch\d*|raid\d*)/(?P<name>[\w.-]+)(?=/)"),
    re.compile(r"\b(?:torchinductor_|pytest-of-)(?P<name>[\w.-]+)"),
    re.compile(rf"(?<![\w.-])(?P<name>[a-z_][\w.-]+)@(?={_HOST}(?:[:\]]|\.[a-z]))", re.I),
)
_HOSTS = (
    re.compile(rf"(?<=\w)@(?P<name>{_HOST}(?=[:\]])|{_HOST}\.[a-z]{{2,}})", re.I),
    re.compile(rf"\b(?:host|node)(?:name[\"']? ?[:=] ?|: |=)[\"']?(?P<name>{_HOST})(?![\w(-]|\.\w)", re.I),
    # NCCL begins a line with host, process and thread; MPI with host and process.
    re.compile(rf"^(?P<name>{_HOST}):\d+:\d+ \[\d+\]", re.I | re.M),
    re.compile(rf"^\[(?P<name>(?=[a-z]){_HOST}):\d+\]", re.I | re.M),
    re.compile(rf"(?<![\w./-])(?P<name>{_HOST}\.(?:internal|localdomain|lan|corp|cluster|edu))(?![\w.(])", re.I),
    re.compile(r"(?<![\w.=-])(?P<name>(?:10|127|172|192)(?:\.\d{1,3}){3})(?![\w-]|\.\d)"),
)
# Such names identify nobody, and replacing them everywhere would garble the log.
_COMMONPLACE = frozenset({"root", "user", "admin", "ubuntu", "none", "test", "cuda", "torch", "triton", "error"})
_MOST_NAMES = 100
_LONGEST_LINE = 1000


def base_name(name: str) -> str:
    return public(re.split(r"[/\\]", name)[-1])[-200:]


def public(text: str) -> str:
    """One printable line that names no account or host."""
    return _public(text[:_LONGEST_LINE])


@lru_cache(1024)
def _public(text: str) -> str:
    return printable(" ".join(scrub(text).split()))


def skipped(item: str, reason: str) -> Skipped:
    # A file name and a line number hold nothing to scrub, and differ for each of 100,000 results.
    is_plain = item.isprintable() and len(item) < 200 and not re.search(r"[/\\@=:]", item)
    return Skipped(item if is_plain else public(item), public(reason))


def names_a_home(text: str) -> bool:
    return any(not match["address"] for match in _homes_and_addresses(text))


def without_homes(text: str) -> str:
    """For source code, which `scrub` would garble: each home directory becomes ~, and nothing else changes."""
    return _HOME_OR_ADDRESS.sub(lambda match: match["address"] or "~", text) if names_a_home(text) else text


def _homes_and_addresses(text: str) -> Iterable[re.Match[str]]:
    lowered = text.lower()
    return _HOME_OR_ADDRESS.finditer(text) if any(word in lowered for word in ("/home", "users", "/root")) else ()


def scrub(log: str) -> str:
    text = _TERMINAL_CODES.sub("", _within_limit(log))
    found: dict[str, str] = {}
    for patterns, stand_in in ((_HOMES, "<user>"), (_ACCOUNTS, "<user>"), (_HOSTS, "<host>")):
        for pattern in patterns:
            found |= {match["name"]: stand_in for match in pattern.finditer(text) if pattern.groupindex}
    for pattern in _HOMES:
        text = pattern.sub("~", text)
    # Hosts go first: they are recognised by the account before the @.
    for pattern in _HOSTS:
        text = pattern.sub(lambda match: _replace_name(match, "<host>"), text)
    for pattern in _ACCOUNTS:
        text = pattern.sub(lambda match: _replace_name(match, "<user>"), text)
    for name in sorted(found, key=lambda name: (-len(name), name))[:_MOST_NAMES]:
        if len(name) > 2 and name.lower() not in _COMMONPLACE:
            text = re.sub(rf"(?<![A-Za-z0-9<]){re.escape(name)}(?![A-Za-z0-9>])", found[name], text)
    return text


def _replace_name(match: re.Match[str], stand_in: str) -> str:
    text = match.string
    return text[match.start() : match.start("name")] + stand_in + text[match.end("name") : match.end()]


def _within_limit(log: str) -> str:
    """A compiler's first error is at the start, and a traceback's cause at the end."""
    if len(log) <= MAX_LOG_CHARACTERS:
        return log
    half = MAX_LOG_CHARACTERS // 2
    # Whole lines, since a path that is cut in two would no longer be recognised.
    start, end = log[:half].rpartition("\n")[0], log[-half:].partition("\n")[2]
    return f"{start}\n[{len(log) - len(start) - len(end):,} characters left out]\n{end}"

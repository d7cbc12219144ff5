"""User names that would pass for the site, its staff or an upstream. Only an operator or administrator gives them."""

import re

from rapidfuzz import fuzz

from accounts.models import User
from kernelindex.lib.look_alikes import outline

# Anywhere in a name. From ten letters on, also with one letter wrong.
_RESERVED_PHRASES = (
    "kernelindex", "kernelbench", "ligerkernel", "flashinfer", "huggingface", "scalingintelligence",
    "administrator", "moderator", "moderation", "official", "siteadmin", "sysadmin", "deletedaccount",
)  # fmt: skip
# Only as a word of a name, since "Padmini" and "Stafford" contain one.
_RESERVED_WORDS = (
    "admin", "admins", "mod", "mods", "staff", "support", "security", "operator", "root", "system", "verified",
    "webmaster", "noreply", "liger", "linkedin", "nvbench", "nvidia", "pytorch", "triton",
)  # fmt: skip
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def is_reserved(name: str) -> bool:
    # Padded, or a short name would be sought in the phrase.
    whole = outline(name).center(80)
    if any(fuzz.partial_ratio(outline(phrase), whole, score_cutoff=90) for phrase in _RESERVED_PHRASES):
        return True
    parts = [name, *re.split(r"[._-]", name), *_WORD.findall(name)]
    words = {outline(word) for part in parts for word in (part, part.rstrip("0123456789"))}
    if words & {outline(word) for word in _RESERVED_WORDS}:
        return True
    staff = User.objects.filter(is_staff=True).values_list("username", flat=True)
    return outline(name) in map(outline, staff)

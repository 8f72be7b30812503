"""Licence names in the Hub's spelling, and what each demands."""

import re
from collections.abc import Iterable

UNKNOWN = "unknown"
OTHER = "other"
_FREE = ("cc0-1.0", "public-domain", "no-known-restrictions")
_CREATIVE_COMMONS = re.compile(r"cc-by((?:-nc)?(?:-sa|-nd)?)(?:-\d\.\d)?")
_ON_THE_HUB = re.compile(
    r"cc0-1\.0|mit|apache-2\.0|unknown|cc-by(-nc)?-[234]\.0|cc-by-2\.5|cc-by(-sa|-nc-nd)-[34]\.0|cc-by-nd-4\.0"
    r"|cc-by-nc-sa-[234]\.0"
)
_PHRASES = {
    "publicdomain/zero": "cc0-1.0",
    "flickr.com/commons": "no-known-restrictions",
    "usa.gov/copyright": "public-domain",
}


def license_name(text: str) -> str:
    """One name for `CC BY-SA 4.0`, `cc-by-sa-4.0` and that licence's address. Other text is kept."""
    lower = text.strip().lower()
    if address := re.search(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)", lower):
        lower = f"cc-{address[1]}-{address[2]}"
    name = re.sub(r"[\s_-]+", "-", lower).replace("-nd-nc", "-nc-nd")
    name = next((known for phrase, known in _PHRASES.items() if phrase in lower), "cc0-1.0" if name == "cc0" else name)
    return name if terms(name) is not None or _ON_THE_HUB.fullmatch(name) else text.strip() or UNKNOWN


def terms(name: str) -> frozenset[str] | None:
    """Which of `by`, `nc`, `sa` and `nd` a licence demands. None where we cannot tell."""
    if name in _FREE:
        return frozenset()
    match = _CREATIVE_COMMONS.fullmatch(name)
    return frozenset(f"by{match[1]}".split("-")) if match else None


def forbids_derivatives(name: str) -> bool:
    return bool(re.search(r"\bnd\b|no[\s-]?deriv", name, re.I))


def covers(declared: str, own: str) -> bool:
    """Whether a row under `own` may be offered under `declared` without losing one of its terms."""
    if declared in (own, OTHER) or own == UNKNOWN:
        return True
    offered, demanded = terms(declared), terms(own)
    if offered is None or demanded is None:
        return demanded == frozenset()
    # Share-alike allows neither fewer terms nor more.
    return offered == demanded if "sa" in demanded else offered >= demanded


def hub_license(names: Iterable[str]) -> str:
    """The card's licence: the one that all rows share, or `other`, which sends readers to each row's own."""
    first, *rest = sorted(set(names))
    return first if not rest and _ON_THE_HUB.fullmatch(first) else OTHER

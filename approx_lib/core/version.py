"""Which version of the package this is, so that another's pickles are refused."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

OTHER_VERSION = (
    "This pickle was written by another version of approx_lib, and could predict wrongly here. "
    "Fit the model again, or load it with the version that wrote it."
)


@cache
def source_digest() -> str:
    """A digest of the library's source. Unlike a version number, it changes with every edit."""
    package = Path(__file__).parents[1]
    files = sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py"))
    texts = [(package / f).read_text("utf-8") for f in files if not f.startswith("book/")]
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:12]


class VersionedPickle:
    """A pickle of a subclass names its version first, so that is checked before the rest loads."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (_Version(), type(self)), self.__getstate__()


class _Version:
    def __reduce__(self) -> tuple[Any, ...]:
        return check_version, (source_digest(),)


def check_version(digest: str) -> None:
    """Refuse a pickle whose ``digest`` is not this version's. Pickles call this by name."""
    if digest != source_digest():
        raise ValueError(OTHER_VERSION)


def _blank(_checked: None, cls: type) -> Any:
    return object.__new__(cls)

"""Which source this is, so that pickles and compiled code from any other are never used."""

import hashlib
from pathlib import Path
from typing import Any

OTHER_VERSION = (
    "This pickle was written by another version of approx_lib, and could predict wrongly here. "
    "Fit the model again, or load it with the version that wrote it."
)


def _digest(package: Path) -> str:
    files = sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.py"))
    # JupyterLab keeps copies of opened files in hidden folders.
    library = [file for file in files if not file.startswith(("book/", ".")) and "/." not in file]
    text = "".join((package / file).read_text("utf-8") for file in library)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


SOURCE_DIGEST = _digest(Path(__file__).parents[1])
"""A digest of the library's source. Unlike a version number, it changes with every edit."""


class VersionedPickle:
    """A pickle of a subclass names its version first, so that is checked before the rest loads."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (_Version(), type(self)), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if not self.__dict__.pop("_version_checked", False):
            raise ValueError(OTHER_VERSION)
        getattr(super(), "__setstate__", self.__dict__.update)(state)


class _Version:
    def __reduce__(self) -> tuple[Any, ...]:
        return check_version, (SOURCE_DIGEST,)


def check_version(digest: str) -> None:
    """Refuse a pickle whose ``digest`` is not this version's. Pickles call this by name."""
    if digest != SOURCE_DIGEST:
        raise ValueError(OTHER_VERSION)


def _blank(_checked: None, cls: type) -> Any:
    blank: Any = object.__new__(cls)
    blank.__dict__["_version_checked"] = True
    return blank

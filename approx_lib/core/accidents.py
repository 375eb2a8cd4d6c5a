"""Recognise a file that was read wrongly, before it becomes a quietly wrong model."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

# This many distinct whole numbers held as text are codes, like "1", "2", "3"; more are quantities.
MAX_NUMERIC_LABELS = 12
LABELS_EXAMINED = 200

_SIGN = r"[-+−(]?\s*"
_MONEY = r"(?:[$€£¥]|zł|USD|EUR|GBP|PLN)?\s*"
_DIGITS = r"(?:\d[\d.,'’_\s]*|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"['=\"]*{_SIGN}{_MONEY}{_SIGN}{_DIGITS}\s*{_MONEY}[%)\-\"]?")
_WITH_UNIT = re.compile(rf"{_SIGN}{_DIGITS}\s?([^\W\d]{{1,4}}|°[CF])")
_WHOLE = re.compile(r"[-+]?\d+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},\s)?(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)"
    rf"|(?:19|20)\d\d-(?:0\d|1[012])|\d\d?[-\s]{_MONTH}[-\s,]+\d{{2,4}}|{_MONTH}\s\d\d?,?\s\d{{4}})"
    r"(?:[T\s,]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"[\s?.*_–—-]*|#.*|n\.?/?[ad]\.?|nan|null|missing", re.IGNORECASE)
_SKIP_TITLE = "Pass skiprows= with the number of lines above the header to read_csv."
_NUMBER_CURES = (
    (r"\d\.\d{3},\d", "decimal=',' and thousands='.'"),
    (r"\d,\d{3}[.,]\d", "thousands=','"),
    (r"\d\s\d{3},\d", "decimal=',' and thousands=' '"),
    (r"\d,(\d\d?|\d{4,})(?!\d)", "decimal=','"),
    (r"\d,\d", "thousands=',' (or decimal=',' if the comma is a decimal mark)"),
    (r"\d\.\d{3}\.\d", "thousands='.'"),
    (r"\d\s\d", "thousands=' '"),
    (r"\d'\d", 'thousands="\'"'),
)


def check_header(frame: pd.DataFrame) -> None:
    """Refuse repeated names, a file in one column, and a title or row numbers taken for data."""
    names = frame.columns.tolist()
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Column {repeated!r} appears more than once. Rename or drop the copies.")
    if len(names) == 1:
        _check_lone_column(frame)
    unnamed = [
        name
        for name in names
        if isinstance(name, str) and name.startswith("Unnamed: ") and frame[name].notna().any()
    ]
    if unnamed == ["Unnamed: 0"]:
        raise ValueError(
            "Column 'Unnamed: 0' has no name, so it probably holds row numbers. "
            "Pass index_col=0 to read_csv, or name the column if it is an attribute."
        )
    if unnamed:
        raise ValueError(
            f"Column {unnamed[-1]!r} has no name, so a title was probably taken for the header. "
            f"{_SKIP_TITLE} Or else name the column."
        )


def _check_lone_column(frame: pd.DataFrame) -> None:
    name, index = str(frame.columns[0]), frame.index
    # Given more fields than names, read_csv makes an unnamed index of the first ones.
    spilt = index.names[0] is None and index.dtype.kind == "O"
    cells = [*map(str, frame.iloc[:20, 0].dropna()), *map(str, index[:20] if spilt else ())]
    for separator in ";\t|,":
        if separator in name and any(separator in cell for cell in cells):
            raise ValueError(
                f"The whole file is in the one column {name!r}. Pass sep={separator!r} to read_csv."
            )
    if spilt and index.nlevels > 1 and frame.dtypes.iloc[0].kind == "O":
        raise ValueError(f"The only column, {name!r}, looks like a title. {_SKIP_TITLE}")


def check_text(name: str, labels: Sequence[Any]) -> None:
    """Refuse a text column whose distinct ``labels`` are really numbers or dates."""
    step = 1 + len(labels) // LABELS_EXAMINED
    texts = [str(label).strip() for label in labels[::step]]
    filled = [text for text in texts if not _PLACEHOLDER.fullmatch(text)]
    declare = f"If these are labels, say so with .astype({{{name!r}: 'category'}})."
    dates = [text for text in filled if _DATE.fullmatch(text)]
    if 2 * len(dates) > len(filled):
        raise ValueError(
            f"Column {name!r} holds dates as text, such as {dates[0]!r}. Pass "
            f"parse_dates=[{name!r}] to read_csv, with date_format= if the day and month "
            f"could be confused. {declare}"
        )
    numbers = [text for text in filled if _NUMBER.fullmatch(text)]
    if len(numbers) <= MAX_NUMERIC_LABELS and all(map(_WHOLE.fullmatch, numbers)):
        mistaken = 0 < len(numbers) == len(filled) - (name in filled) < len(texts)
    else:
        mistaken = 2 * len(numbers) > len(filled)
    units = [match[1] for text in filled if (match := _WITH_UNIT.fullmatch(text))]
    if mistaken or (len(units) > MAX_NUMERIC_LABELS and len(set(units)) == 1):
        raise ValueError(
            f"Column {name!r} holds numbers as text, such as {(numbers or filled)[0]!r}. "
            f"{_cure_numbers(name, labels, numbers)} {declare}"
        )


def _cure_numbers(name: str, labels: Iterable[Any], numbers: list[str]) -> str:
    strays = [str(label) for label in labels if not _NUMBER.fullmatch(str(label).strip())]
    if name in strays:
        return "The header is repeated among the rows: pass skiprows= to read_csv."
    joined = "|".join(numbers)
    cures = [cure for pattern, cure in _NUMBER_CURES if re.search(pattern, joined)][:1]
    if not numbers or re.search(r"[^-+\d\s.,'eE|]", joined):
        cures = [f"converters={{{name!r}: ...}} with a function that removes the symbols"]
    if numbers and strays:
        cures.append(f"na_values={strays[:5]!r}")
    return f"Pass {' and '.join(cures or [f'dtype={{{name!r}: float}}'])} to read_csv."


def point_out_lookalikes(name: str, labels: Iterable[Any], known: Iterable[Any] = ()) -> None:
    """Warn of ``labels`` that differ from each other, or from ``known``, only in case or spaces."""
    seen = {_plain(label): label for label in known if isinstance(label, str)}
    pairs = [
        f"{twin!r} and {label!r}"
        for label in labels
        if isinstance(label, str) and (twin := seen.setdefault(_plain(label), label)) != label
    ]
    if pairs:
        warnings.warn(
            f"Column {name!r} has labels that differ only in case, spaces or typing: "
            f"{'; '.join(pairs[:5])}. They count as different. Join them, as with "
            ".str.strip().str.lower(), or keep them apart with .astype('category').",
            stacklevel=2,
        )


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).strip().rstrip(".").casefold()


def check_totals(numbers: Iterable[np.ndarray], targets: np.ndarray) -> None:
    """Refuse a last row that adds up the target, and each column of ``numbers`` that it fills."""

    def ends_in_its_sum(column: np.ndarray) -> bool:
        return bool(abs(column[-1] - np.nansum(column[:-1])) <= 1e-4 * abs(column[-1]))

    if len(targets) < 6 or not abs(targets[-1]) > 2.5 * np.abs(targets[-6:-1]).max() > 0:
        return
    if ends_in_its_sum(targets) and all(np.isnan(c[-1]) or ends_in_its_sum(c) for c in numbers):
        raise ValueError(
            "The last row holds the totals of the rows above it, so it is not an example. "
            "Pass skipfooter=1 to read_csv, or drop the row."
        )

"""Recognise a file that was read wrongly, before it becomes a quietly wrong model."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats

LABELS_EXAMINED = 200
TOTALS = ("Total", "TOTAL", "total", "Totals", "Total:", "Grand Total", "Grand total", "Sum", "All")

_BARE_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_MARKS = r"(?:[-+−(='\"\s$€£¥]|zł|USD|EUR|GBP|PLN)*"
_GROUPED = r"\d{1,3}(?:[.,'’_\s]\d{3})+(?:[.,]\d+)?"
_NUMBER = re.compile(
    rf"{_MARKS}(?:{_GROUPED}|\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?{_MARKS}%?\)?(?<![-+'])"
)
# A number first, or after a short unit. In a name, such as "id7" or "shop 7", the word comes first.
_QUANTITY = re.compile(r"(?!\d+(?:-\d+)+$)(?:\W*|\S{1,3}\.?\s|[^\W\d]{2,3}(?=\d+[.,]\d))\d")
_CODE = re.compile(r"[A-Z][\d.]+|\d+[A-Z]|0\d+", re.IGNORECASE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},\s)?(?:\d{4}([-/.])\d\d?\1\d\d?|(\d\d?)([-/.])(\d\d?)\3(?:\d{4}|\d\d)"
    rf"|\d\d?[-\s]{_MONTH}[-\s,]+\d{{2,4}}|{_MONTH}\s\d\d?,?\s\d{{4}})(?:[T\s,]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"[\s?.*_–—-]*|#[A-Z/0]+[!?]|#?n\.?/?[ad]\.?|nan|null|none|missing", re.IGNORECASE
)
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


def check_text(name: str, labels: Sequence[Any], n_cells: int) -> None:
    """Refuse text whose distinct ``labels``, in ``n_cells`` cells, are dates or quantities."""
    texts = [str(label) for label in labels[:: 1 + len(labels) // LABELS_EXAMINED]]
    texts = [text for text in texts if not _PLACEHOLDER.fullmatch(text)]
    if 2 * sum(bool(re.search(r"\d", text)) for text in texts) <= len(texts):
        return
    if 2 * len(dates := [text for text in texts if _DATE.fullmatch(text)]) > len(texts):
        what, example, cure = "dates", dates[0], _cure_dates(name, labels)
    elif _are_misread_numbers(name, labels, texts):
        what, example = "numbers", next(filter(_NUMBER.fullmatch, texts))
        cure = cure_numbers(name, labels)
    elif _are_scattered_quantities(texts, len(labels), n_cells):
        what, example = "numbers or times", texts[0]
        cure = (
            f"They seldom repeat, so they cannot be learnt as labels. {cure_numbers(name, labels)}"
        )
    else:
        return
    raise ValueError(
        f"Column {name!r} holds {what} as text, such as {example!r}. {cure} "
        f"If these are labels, say so with .astype({{{name!r}: 'category'}})."
    )


def _are_misread_numbers(name: str, labels: Sequence[Any], texts: list[str]) -> bool:
    """Whether read_csv would have made numbers but for their notation, or for a few stray cells."""
    numbers = [text for text in texts if _NUMBER.fullmatch(text)]
    if 2 * len(numbers) <= len(texts) or any(map(_CODE.fullmatch, texts)):
        return False
    if not all(map(_BARE_NUMBER.fullmatch, numbers)):
        return True
    strays = _strays(labels, _NUMBER)
    # Among a few numbers a word may be a label too, as among playing cards or sizes.
    return bool(strays) and (
        len(numbers) > 20 or all(s == name or _PLACEHOLDER.fullmatch(s) for s in strays)
    )


def _are_scattered_quantities(texts: list[str], n_labels: int, n_cells: int) -> bool:
    """Whether the text is numbers in one format, whatever the unit, that seldom repeat."""
    quantities = [text for text in texts if _QUANTITY.match(text)]
    formats = Counter(re.sub(r"[-+]?\d[\d.,]*|^[A-Z][a-z]{2} ", "0", text) for text in quantities)
    if 0.4 * len(texts) >= max(formats.values(), default=0):
        return False
    # Bare numbers are text only because someone chose so, or because they stand among codes.
    is_bare = formats.most_common(1)[0][0] == "0"
    if is_bare and any(map(_CODE.fullmatch, texts)):
        return False
    return n_cells / n_labels < min(n_labels / 10, 3 if is_bare else 20)


def _strays(labels: Iterable[Any], pattern: re.Pattern[str]) -> list[str]:
    return [text for text in map(str, labels) if not pattern.fullmatch(text)]


def _cure_dates(name: str, labels: Sequence[Any]) -> str:
    matches = [match for label in labels if (match := _DATE.fullmatch(str(label))) and match[2]]
    cure = f"parse_dates=[{name!r}]"
    if any(int(match[2]) > 12 for match in matches):
        cure += ", dayfirst=True"
    elif matches and all(int(match[4]) <= 12 for match in matches):
        cure += ", dayfirst=True (or dayfirst=False if the month comes first)"
    if strays := _strays(labels, _DATE):
        cure += f", na_values={strays[:5]!r}"
    return f"Pass {cure} to read_csv. If their formats differ, add date_format='mixed'."


def cure_numbers(name: str, labels: Sequence[Any]) -> str:
    """What to pass to ``read_csv`` so that a column with these ``labels`` is read as numbers."""
    strays = _strays(labels, _NUMBER)
    if name in strays:
        return "The header is repeated among the rows: pass skiprows= to read_csv."
    joined = "|".join(filter(_NUMBER.fullmatch, map(str, labels)))
    if 2 * len(strays) > len(labels) or re.search(r"[^-+\d\s.,'eE|]", joined):
        return (
            f"Pass converters={{{name!r}: ...}} to read_csv, with a function that gives a number."
        )
    cures = [cure for pattern, cure in _NUMBER_CURES if re.search(pattern, joined)][:1]
    if strays:
        cures.append(f"na_values={strays[:5]!r}")
    otherwise = ", or correct those cells" if strays else ""
    return f"Pass {' and '.join(cures or [f'dtype={{{name!r}: float}}'])} to read_csv{otherwise}."


def point_out_lookalikes(name: str, labels: Iterable[Any], known: Iterable[Any] = ()) -> None:
    """Warn of ``labels`` that may be the same word as each other, or as one of ``known``.

    Case can carry meaning, as in the genotypes Aa and aa, so they cannot simply be joined.
    """
    seen = {_plain(label): label for label in known if isinstance(label, str)}
    pairs = [
        f"{twin!r} and {label!r}"
        for label in labels
        if isinstance(label, str) and (twin := seen.setdefault(_plain(label), label)) != label
    ]
    if pairs:
        warnings.warn(
            f"Column {name!r} has labels that differ only in case or typing: "
            f"{'; '.join(pairs[:5])}. They count as different. Join them, as with "
            ".str.lower(), or keep them apart with .astype('category').",
            stacklevel=2,
        )


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).strip().rstrip(".").casefold()


def is_row_of_totals(row: int, numbers: Iterable[Floats], is_labelled: bool) -> bool:
    """Whether ``row`` adds up the others in enough of the ``numbers`` to rule out coincidence.

    It takes two signs. The label "Total" is one, and so is each column that adds up. A sum of
    many different values counts for two.
    """
    signs = int(is_labelled)
    for column in numbers:
        others = np.nan_to_num(np.delete(column, row))
        adds_up = abs(column[row] - others.sum()) <= 1e-4 * abs(column[row])
        if adds_up and abs(column[row]) > (0 if is_labelled else 2.5 * np.abs(others).max()):
            signs += 1 + (len(np.unique(others)) >= 8)
    return signs >= 2

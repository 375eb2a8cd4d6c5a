"""One column: what kind of attribute it is, and its cells as numbers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from approx_lib.core.accidents import check_text, point_out_lookalikes
from approx_lib.core.compile import Floats, Ints

UNSEEN = -1.0
"""The code of a nominal label that training did not see. A missing cell is NaN in any column."""

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_MOMENTS = {"datetime64", "datetime", "date"}
_DURATIONS = {"timedelta64", "timedelta"}


@dataclass(frozen=True)
class Attribute:
    """A column as training saw it.

    A continuous cell is read as its value (seconds, for a time), an ordinal cell as its rank and
    a nominal cell as the position of its label in ``labels``. Booleans are ordinal.
    """

    name: str
    kind: Literal["continuous", "ordinal", "nominal"] = "continuous"
    labels: tuple[Any, ...] = ()
    time: Literal["naive", "zoned", "duration"] | None = None
    empty: bool = field(default=False, compare=False)
    """Every cell so far was missing, so calling the column continuous was only a guess."""

    @cached_property
    def codes(self) -> dict[Any, float]:
        """The number that stands for each label."""
        return {label: float(code) for code, label in enumerate(self.labels)}

    def decode(self, value: float) -> Any:
        """The user's own value for a number that ``read`` gave; None if missing or unseen."""
        if np.isnan(value):
            return None
        if self.kind != "continuous":
            return self.labels[int(value)] if value >= 0 else None
        if self.time == "duration":
            return pd.Timedelta(microseconds=round(value * 1e6))
        if self.time:
            zone = "UTC" if self.time == "zoned" else None
            return pd.Timestamp(round(value * 1e6), unit="us", tz=zone)
        return value

    def read(self, column: pd.Series) -> Floats:
        """The cells of a later column, in the numbers of training."""
        if self.kind == "continuous":
            return self._read_quantities(column)
        return self._read_labels(column, *_factorize(self.name, column))

    def extended(self, column: pd.Series) -> "Attribute":
        """This attribute with the new labels of ``column`` appended; old codes stay."""
        if self.empty and column.notna().any():
            if (found := learn_attribute(self.name, column)[0]) != self:
                raise ValueError(
                    f"Column {self.name!r} was empty at first, so it was taken for numbers. Give "
                    "it its type from the first chunk on, as with dtype='category' for labels."
                )
            return found
        if self.kind != "nominal":
            return self
        new = [label for label in _factorize(self.name, column)[1] if label not in self.codes]
        if new and not isinstance(column.dtype, pd.CategoricalDtype):
            point_out_lookalikes(self.name, new, self.labels)
        return replace(self, labels=self.labels + _ordered(new)) if new else self

    def joined(self, other: "Attribute") -> "Attribute":
        """This attribute with the labels that it has in another partition appended."""
        if self.kind == other.kind == "nominal":
            new = tuple(label for label in other.labels if label not in self.codes)
            return replace(self, labels=self.labels + new)
        if self != other:
            raise ValueError(
                f"Column {self.name!r} has different types in different partitions. "
                "Give it one type everywhere (dtype= in read_csv)."
            )
        return self

    def _read_labels(self, column: pd.Series, positions: Ints, labels: list[Any]) -> Floats:
        unseen = [label for label in labels if label not in self.codes]
        if unseen and self.labels:
            kinds_before = {isinstance(label, str) for label in self.labels}
            if kinds_before.isdisjoint(isinstance(label, str) for label in labels):
                raise ValueError(
                    f"Column {self.name!r} held labels like {self.labels[0]!r} in training, but "
                    f"now holds {labels[0]!r}. Give it the type it had then (dtype= in read_csv)."
                )
            if not isinstance(column.dtype, pd.CategoricalDtype):
                point_out_lookalikes(self.name, unseen, self.labels)
        fallback = UNSEEN if self.kind == "nominal" else np.nan
        return np.array([*(self.codes.get(label, fallback) for label in labels), np.nan])[positions]

    def _read_quantities(self, column: pd.Series) -> Floats:
        if self.time is None and isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
            return column.to_numpy(dtype=np.float64)
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        found, values = learn_attribute(self.name, column)
        if np.isnan(values).all() or (found.kind != "nominal" and found.time == self.time):
            return values
        if self.empty:  # Nothing was learnt from this column, so nothing is lost.
            return np.full(len(values), np.nan)
        times = {"naive": "times without a zone", "zoned": "times with a zone", None: "numbers"}
        raise ValueError(
            f"Column {self.name!r} held {times.get(self.time, 'durations')} in training, but now "
            f"holds {column.dropna().iloc[0]!r}. Give it the type it had then."
        )


def learn_attribute(name: str, column: pd.Series) -> tuple[Attribute, Floats]:
    """Decide from its type what attribute a column is, and read it."""
    dtype = column.dtype
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "fiu"
    content = "floating" if is_plain else infer_dtype(column, skipna=True)
    if content in _NUMBERS:
        values = column.to_numpy(np.float64, **({} if is_plain else {"na_value": np.nan}))
        empty = values[0] != values[0] and np.isnan(values).all()
        return Attribute(name, empty=bool(empty)), values
    if content in _MOMENTS or content in _DURATIONS:
        return _learn_time(name, column, content in _DURATIONS)
    if content == "complex":
        raise ValueError(f"Complex data not supported: split column {name!r} into real parts.")
    positions, labels = _factorize(name, column)
    declared = isinstance(dtype, pd.CategoricalDtype)
    if content == "boolean":
        attribute = Attribute(name, "ordinal", (False, True))
    elif declared and dtype.ordered:
        attribute = Attribute(name, "ordinal", tuple(dtype.categories.tolist()))
    else:
        if not declared:
            check_text(name, labels)
            point_out_lookalikes(name, labels)
        attribute = Attribute(name, "nominal", _ordered(labels))
    return attribute, attribute._read_labels(column, positions, labels)


def _learn_time(name: str, column: pd.Series, is_duration: bool) -> tuple[Attribute, Floats]:
    second = pd.Timedelta(seconds=1).as_unit("s")
    if is_duration:
        attribute, elapsed = Attribute(name, time="duration"), pd.to_timedelta(column)
    else:
        first: Any = next(iter(column.dropna()), None)
        attribute = Attribute(name, time="zoned" if getattr(first, "tzinfo", None) else "naive")
        elapsed = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return attribute, (elapsed / second).to_numpy(dtype=np.float64, na_value=np.nan)


def _factorize(name: str, column: pd.Series) -> tuple[Ints, list[Any]]:
    """The labels that occur, and each cell's position among them (-1 if missing)."""
    cells = column.array
    if isinstance(cells, pd.Categorical):
        positions, used = pd.factorize(cells.codes)
        categories = [*cells.categories.tolist(), None]
        if (used < 0).any():
            renumbered = np.where(used < 0, -1, np.cumsum(used >= 0) - 1)
            positions, used = renumbered[positions], used[used >= 0]
        return positions, [categories[code] for code in used.tolist()]
    try:
        positions, labels = cells.factorize()
    except TypeError as error:
        raise TypeError(
            f"Column {name!r} holds a collection ({error}), but each cell of the argument must be "
            "a string, a number or a time. Spread it over several columns."
        ) from None
    return positions, labels.tolist()


def _ordered(labels: list[Any]) -> tuple[Any, ...]:
    """Labels in an order that the order of the rows cannot change."""
    try:
        return tuple(sorted(labels))
    except TypeError:
        return tuple(sorted(labels, key=repr))

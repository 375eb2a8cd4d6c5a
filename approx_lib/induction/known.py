"""Attributes that the user knows of: computed from the table, and then read like its columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from approx_lib.core.table import Schema, as_table


def compute_known(definitions: Any, X: Any, schema: Schema) -> pd.DataFrame:
    """A column for each definition, which is a text for ``DataFrame.eval`` or a function."""
    if not isinstance(definitions, Mapping):
        raise ValueError(
            f"attributes must map names to definitions, as {{'area': 'width * height'}}; "
            f"got {definitions!r}."
        )
    frame = pd.DataFrame(as_table(X))
    if schema.keys is None or not (isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")):
        frame = frame.set_axis(list(schema.keys or schema.names), axis=1)
    columns = {}
    for name, definition in definitions.items():
        if str(name) in schema.names:
            raise ValueError(f"The attribute {name!r} has the name of a column. Give it another.")
        try:
            cells = definition(frame.copy()) if callable(definition) else frame.eval(definition)
        except Exception as error:
            message = f"The attribute {name!r} cannot be computed: {error!r}. Mend its definition."
            raise ValueError(message) from error
        reordered = isinstance(cells, pd.Series) and not cells.index.equals(frame.index)
        if np.shape(cells) != (len(frame),) or reordered:
            raise ValueError(f"The attribute {name!r} must give one value per row, in their order.")
        column = pd.Series(cells).reset_index(drop=True)
        columns[str(name)] = column.mask(np.isinf(column)) if column.dtype.kind == "f" else column
    return pd.DataFrame(columns)

"""Run a printed model as its reader would: alone, with its comments gone, given only the row."""

import ast


def run_text(text, X):
    """The variables that the text leaves, for each row of a frame or each dict of a list."""
    code = compile(ast.unparse(ast.parse(text)), "printed model", "exec")
    results = []
    for row in X if isinstance(X, list) else X.to_dict("records"):
        results.append({**row, "row": row})
        exec(code, results[-1])
    return results

"""Files as people save them: read wrongly they are refused, and the advice mends them."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest

from approx_lib.core.examples import read_examples
from approx_lib.core.table import learn_table

DATES = {"parse_dates": ["day"]}
FILES = {
    "decimal commas": ('price,n\n"1,5",1\n"2,25",2\n', "price", {"decimal": ","}),
    "thousands": ('price,n\n"1,500",1\n"2,250,000",2\n', "price", {"thousands": ","}),
    "both marks": ('price,n\n"1.500,5",1\n"2,5",2\n', "price", {"decimal": ",", "thousands": "."}),
    "spaces": ("price,n\n1 500,1\n250,2\n", "price", {"thousands": " "}),
    "a stray mark": ("price,n\n1.5,1\n?,2\n2.5,3\n", "price", {"na_values": ["?"]}),
    "a stray among counts": ("doors,n\n2,1\n-,2\n4,3\n", "doors", {"na_values": ["-"]}),
    "day first": ("day,n\n02/03/2023,1\n25/03/2023,2\n", "day", DATES | {"dayfirst": True}),
    "either first": ("day,n\n02/03/2023,1\n04/03/2023,2\n", "day", DATES | {"dayfirst": True}),
    "month first": ("day,n\n02/03/2023,1\n03/25/2023,2\n", "day", DATES),
    "a stray among dates": (
        "day,n\n2024-01-31,1\nlost,2\n2024-02-01,2\n",
        "day",
        DATES | {"na_values": ["lost"]},
    ),
    "a word among many numbers": (
        "age,n\n" + "".join(f"{k % 60},1\n" for k in range(900)) + "unknown,1\n",
        "age",
        {"na_values": ["unknown"]},
    ),
    "dates in words": ("day,n\n31 Jan 2024,1\n1 Feb 2024,2\n", "day", {"parse_dates": ["day"]}),
    "semicolons": ("a;b\n1;2\n3;4\n", "a;b", {"sep": ";"}),
    "tabs": ("a\tb\n1\t2\n3\t4\n", "a\\tb", {"sep": "\t"}),
    "row numbers": (",a\n0,1.5\n1,2.5\n", "Unnamed: 0", {"index_col": 0}),
}


def read(text, **arguments):
    return learn_table(pd.read_csv(io.StringIO(text), **arguments))


@pytest.mark.parametrize("accident", FILES)
def test_the_refusal_names_the_column_and_an_argument_that_works(accident):
    text, column, cure = FILES[accident]
    with pytest.raises(ValueError, match=re.escape(column)) as refusal:
        read(text)
    assert all(f"{name}={value!r}" in str(refusal.value) for name, value in cure.items())
    assert all(attribute.kind == "continuous" for attribute in read(text, **cure)[0].attributes)


@pytest.mark.parametrize(
    "text, cure",
    [
        ("Sales in 2024,,\na,b,c\n1,2,3\n", "skiprows="),
        ("Sales in 2024\na,b,c\n1,2,3\n4,5,6\n", "skiprows="),
        ("a,b\n1,2\na,b\n3,4\n", "skiprows="),
        ("price,n\n$5.50,1\n$7,2\n", "converters="),
        ("share,n\n5%,1\n7%,2\n", "converters="),
        ("mass,n\n" + "".join(f"{k} kg,1\n" for k in range(30)), "converters="),
    ],
)
def test_other_accidents(text, cure):
    with pytest.raises(ValueError, match=cure):
        read(text)


def test_a_row_of_totals():
    table = pd.DataFrame({"shop": list("abcdefg"), "staff": range(7), "sales": range(10, 17)})
    table.loc[7] = ["Total", table["staff"].sum(), table["sales"].sum()]
    with pytest.raises(ValueError, match="skipfooter=1"):
        read_examples(table[["shop", "staff"]], table["sales"])


@pytest.fixture
def shops():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"shop": list("abcdef"), "staff": [3, 1, 4, 1, 5, 2], "rent": rng.random(6)}
    ).assign(sales=rng.uniform(10, 20, 6))
    table.loc[6] = ["Total", *table.iloc[:, 1:].sum()]
    return table


@pytest.mark.parametrize("averaged", [None, "rent", "sales"])
@pytest.mark.parametrize("label", ["Total", "Razem", None])
def test_totals_anywhere_in_the_table(shops, averaged, label):
    if averaged == "sales" and label != "Total":
        averaged = "staff"
    shops.loc[6, "shop"] = label
    if averaged:
        shops[averaged] = [*shops[averaged][:6], shops[averaged][:6].mean()]
    shops = shops.iloc[[2, 0, 6, 5, 1, 4, 3]]
    with pytest.raises(ValueError, match="index 6 holds the totals"):
        read_examples(shops.drop(columns="sales"), shops["sales"])


def test_totals_labelled_in_the_index(shops):
    shops = shops.set_index("shop")
    with pytest.raises(ValueError, match="index Total holds the totals"):
        read_examples(shops[["staff"]], list("xyxyxyx"), target="labels")


def test_coincidences_are_not_totals(shops):
    for names in ("abcabcab", "abcdefgh"):
        X = pd.DataFrame({"shop": list(names)})
        assert len(read_examples(X, [0, 1, 0, 0, 1, 1, 1, 4]).targets) == 8
    firms = shops[:6].assign(shop=["Shell", "BP", "Total", "Eni", "Orlen", "Repsol"])
    assert len(read_examples(firms.drop(columns="sales"), firms["sales"]).targets) == 6


@pytest.mark.parametrize(
    "write",
    [
        "{} miles".format,
        "CHF {}".format,
        "CHF{}.50".format,
        "{}kWh".format,
        "~{} nautical miles".format,
        "{}.5".format,
        lambda k: f"{k // 60:02}:{k % 60:02}",
        lambda k: f"{1800 + k // 4}Q{k % 4 + 1}",
        lambda k: f"{k // 60}h {k % 60}m",
        lambda k: f"{pd.Timestamp('1950') + pd.DateOffset(months=k):%b %Y}",
    ],
)
def test_quantities_that_seldom_repeat_are_refused_whatever_their_unit(write):
    cells = [write(k) for k in np.random.default_rng(0).integers(0, 700, 500).tolist()]
    with pytest.raises(ValueError, match="'reading' holds numbers or times as text"):
        learn_table(pd.DataFrame({"reading": cells}))


LABELS = {
    "shoe sizes": [f"{size / 2:g}" for size in range(8, 33)],
    "sizes with a unit": [f"{size} EU" for size in range(30, 48)],
    "seats": [f"{row}{seat}" for row in range(1, 31) for seat in "ABCDEF"],
    "seasons": [f"{year}-{(year + 1) % 100:02}" for year in range(1995, 2020)],
    "seasons that could be months": [f"{year}-{year - 1999:02}" for year in range(2001, 2011)],
    "seasons with a slash": [f"{year}/{(year + 1) % 100:02}" for year in range(1995, 2020)],
    "postcodes": [f"{code:05}" for code in range(1000, 99000, 700)],
    "postcodes without a zero": [str(code) for code in range(90001, 90080)],
    "postcodes with a dash": [f"{code // 1000:02}-{code % 1000:03}" for code in range(0, 9999, 30)],
    "diagnoses": [*(f"{code}.{code % 7}" for code in range(250, 330)), "V45.1", "E11.9", "?"],
    "classes": [str(k) for k in range(20)],
    "open bands": ["50-", "55-", "60-", "65+"],
    "subjects": [*map(str, range(100, 400)), *(f"{k}a" for k in range(200, 220))],
    "playing cards": [*map(str, range(2, 11)), "J", "Q", "K", "A"],
    "identifiers": [f"id{k}" for k in range(5000)],
    "names with a number": [f"customer {k}" for k in range(5000)],
}


@pytest.mark.parametrize("kind", LABELS)
def test_text_that_repeats_or_only_names_is_labels(kind):
    cells = pd.Series(np.random.default_rng(0).choice(LABELS[kind], 400))
    examples = read_examples(cells.to_frame("g"), cells, target="labels")
    assert (
        examples.schema.attributes[0].labels == tuple(examples.classes) == tuple(np.unique(cells))
    )


def test_the_target_is_checked_too():
    with pytest.raises(ValueError, match="'price' holds numbers as text.*decimal=','"):
        read_examples([[1], [2]], pd.Series(["1,5", "2,25"], name="price"))


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "2", "3"],
        ["2", "4", "5more"],
        ["?", "N/A"],
        ["36 months", "60 months"],
        ["1. Low", "2. High"],
        ["a,b", "c:d"],
    ],
)
def test_real_labels_pass(labels):
    assert learn_table(pd.DataFrame({"g": labels}))[0].attributes[0].kind == "nominal"


@pytest.mark.parametrize("labels", [["1,5", "2,5"], ["2024-01-31", "2024-02-01"], ["Red", "red "]])
def test_a_category_is_always_labels(labels):
    with warnings.catch_warnings(action="error"):
        _, values = learn_table(pd.DataFrame({"g": labels}, dtype="category"))
    np.testing.assert_array_equal(values, [[0], [1]])


def test_lookalike_labels_are_pointed_out():
    with pytest.warns(UserWarning, match="'colour'.*'Red' and 'red'"):
        learn_table(pd.DataFrame({"colour": ["Red", "red", "blue"]}))
    schema, _ = learn_table(pd.DataFrame({"colour": ["red", "blue"]}))
    with pytest.warns(UserWarning, match="'red' and 'RED'"):
        schema.read(pd.DataFrame({"colour": ["RED"]}))

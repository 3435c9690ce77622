import calendar
import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz import InputError
from foldviz.io.rows.readings import read_column
from foldviz.io.tables.table import as_table, read_table


def read(cells, **how):
    return read_column("v", np.array(cells, object), **how)


@pytest.mark.parametrize(
    ("cells", "numbers", "place", "spelt"),
    [
        ("12am|3 PM|noon|11:30pm", [0, 15, 12, 23.5], 16, "4 PM"),
        ("00:00|14:00|09:30", [0, 14, 9.5], 7.25, "07:15"),
        ("1:30|25:15|100:00", [1.5, 25.25, 100], 2, "2 hours"),
        ("2 days|1 week|36h|1 day, 12:00:00", [48, 168, 36, 36], 1, "1 hour"),
        ("PT90M|P1D|PT1H", [90, 1440, 60], 5, "5 minutes"),
        ("6 months|1 year|12 months|2 years", [6, 12, 12, 24], 3, "3 months"),
        ("1980s|1990s|2000s", [1980, 1990, 2000], 2010, "2010s"),
        ("45%|5 %|0|−2.5%", [45, 5, 0, -2.5], 7, "7%"),
        ("$1,200.00|$3.50|($4.00)|-$1.00", [1200, 3.5, -4, -1], 2500, "$2,500.00"),
        ("1.200,50 €|3,00 €|4,25 €", [1200.5, 3, 4.25], 2500, "2.500,00 €"),
        ("$950|$1,200|$13,000", [950, 1200, 13000], 2500, "$2,500"),
        ("15°|30º|345°", [15, 30, 345], 20, "20°"),
        ("48.9°N|33°S|0°", [48.9, -33, 0], -5, "5°S"),
        ("1 star|2 stars|5 Stars", [1, 2, 5], 3, "3 Stars"),
        ("1st|22nd|third|111th", [1, 22, 3, 111], 23, "23rd"),
        ("100 BC|1 BC|AD 1|1066", [-99, 0, 1, 1066], -43, "44 BC"),
        ("2024-02-28|2024-03-01|2025-02-28", [0, 2, 366], 1, "2024-02-29"),
        ("13/01/2024|01/02/2024|02/01/2024", [11, 30, 0], 1, "03/01/2024"),
        ("1/13/2024|1/2/2024|2/1/2024", [11, 0, 30], 1, "1/3/2024"),
        ("March 3, 2020|April 1, 2020|1st March 2020", [2, 31, 0], 4, "March 5, 2020"),
        ("Jan 2020|Mar 2020|Feb 2021", [0, 2, 13], 12, "Jan 2021"),
        ("1 Jan|29 Feb|31 Dec", [0, 59, 365], 31, "1 Feb"),
        (
            "2024-01-01T06:00Z|2024-01-01T14:00+02:00|2024-01-02T00:00Z",
            [0.25, 0.5, 1],
            0.75,
            "2024-01-01 18:00",
        ),
        ("Mon|Tues|Weds|THURSDAY|Sundays", [1, 2, 3, 4, 7], 5, "Friday"),
        ("Sep|Sept.|September|May", [9, 9, 9, 5], 1, "January"),
    ],
)
def test_a_quantity_is_read_and_spelt_as_written(cells, numbers, place, spelt):
    reading = read(cells.split("|"))
    assert reading.classes.as_numbers() == pytest.approx(numbers)
    assert reading.unit.spelt(place) == spelt
    assert reading.unit.read(spelt) == pytest.approx(place)


@pytest.mark.parametrize(
    "cells",
    ["class1|class2|class3", "A1|B2|C3", "fr|th|sa|su", "1.2.3|1.2.4|2.0.1", "May|June|Alice|Bob"],
)
def test_names_that_only_look_like_quantities_stay_classes(cells):
    assert read(cells.split("|") * 20).classes.numbers is None


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ("01/02/2024|03/04/2024|05/06/2024", "day or the month first"),
        ("13/02/2024|03/14/2024|05/06/2024", "day first in some"),
        ("13/02/24|14/03/24|15/06/24", "two digits"),
        ("2024-01-01 10:00Z|2024-01-02 10:00|2024-01-03 10:00", "time zone"),
        ("95 €|1.200 €|2.500 €", "may mean"),
        ("Nov-23|Dec-23|Jan-24", "a day or a year"),
        ("none|5 mg|10 mg", "'none' among"),
        ("5 kg|6 kg|300 g", "'300 g' among amounts in kg"),
        ("45%|50%|0.6", "'0.6' among"),
    ],
)
def test_an_ambiguous_column_gets_a_message(cells, said):
    column, layer = cells.split("|") * 20, np.eye(60)
    assert any(said in note for note in foldviz.from_arrays(layer, {"v": column}).notes)
    with pytest.raises(InputError, match=said):
        foldviz.from_arrays(layer, {"v": column}, numeric="v")


def ring(names, seed=0, rows=600):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(rows) % len(names)
    angles = 2 * np.pi * codes / len(names)
    plane = np.linalg.qr(rng.standard_normal((16, 2)))[0].T
    layer = np.c_[np.cos(angles), np.sin(angles)] @ plane + 0.05 * rng.standard_normal((rows, 16))
    return layer, np.array(names, object)[codes]


@pytest.mark.parametrize(
    ("names", "cyclic"),
    [
        ([f"{(hour - 1) % 12 + 1}{'ap'[hour // 12]}m" for hour in range(24)], "v"),
        ([f"{hour // 2:02}:{hour % 2 * 30:02}" for hour in range(48)], "v=24"),
        ([f"{angle}°" for angle in range(0, 360, 15)], "v"),
        (
            [
                "Januar",
                "Februar",
                "März",
                "April",
                "Mai",
                "Juni",
                "Juli",
                "August",
                "September",
                "Oktober",
                "November",
                "Dezember",
            ],
            "v",
        ),
        (["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"], "v=7"),
    ],
)
def test_a_cycle_has_its_own_order(names, cyclic):
    layer, cells = ring(names)
    study = foldviz.from_arrays(layer, {"v": cells}, cyclic=cyclic)
    assert study.rows.variable("v").levels == tuple(names)
    assert study.geometry("layer", "v").kind == "loop"


def test_unknown_words_get_a_searched_order_or_the_users():
    names = ["rat", "ox", "tiger", "hare", "dragon", "snake", "horse", "goat, or sheep"]
    layer, cells = ring(names)
    searched = foldviz.from_arrays(layer, {"v": cells}, cyclic="v")
    assert searched.geometry("layer", "v").kind == "loop"
    assert any("searched" in note for note in searched.notes)
    given = foldviz.from_arrays(layer, {"v": cells}, cyclic="v", order={"v": names})
    assert given.geometry("layer", "v").order == tuple(names)
    with pytest.raises(InputError, match="leaves out 'goat, or sheep'"):
        foldviz.from_arrays(layer, {"v": cells}, order={"v": names[:-1]})
    with pytest.raises(InputError, match="each value once"):
        foldviz.from_arrays(layer, {"v": cells}, order="v=rat,ox,Rat")


@pytest.mark.parametrize("stray", ["N/A", "unknown", "Smarch", "13"])
def test_a_stray_among_months_is_left_out_and_counted(stray):
    layer, months = ring(calendar.month_name[1:])
    months[0] = stray
    study = foldviz.from_arrays(layer, {"month": months})
    assert study.geometry("layer", "month").kind == "loop"
    assert f"month: the one row labelled {stray!r} counts as unlabelled." in study.notes


@given(st.data())
def test_neither_row_order_nor_a_few_strays_change_a_reading(data):
    spell = data.draw(
        st.sampled_from(["{}".format, "${}".format, "{} days".format, "{}:00".format])
    )
    cells = [spell(number % 23) for number in range(100)]
    strays = data.draw(st.lists(st.sampled_from(["?", "oops", "N/A", "total"]), max_size=4))
    clean, messy = read(cells), read(data.draw(st.permutations(cells + strays)))
    assert (messy.unit, messy.classes.levels) == (clean.unit, clean.classes.levels)
    assert np.sum(messy.classes.codes < 0) == len(strays)


STEPS = range(40)
STORED = {
    "date": (
        [dt.date(2024, 1, 1) + dt.timedelta(at) for at in STEPS],
        "yyyy-mm-dd",
        "2024-01-03",
        2,
    ),
    "moment": (
        [dt.datetime(2024, 1, 1) + dt.timedelta(hours=6 * at) for at in STEPS],
        "yyyy-mm-dd hh:mm",
        "2024-01-01 12:00",
        0.5,
    ),
    "clock": ([dt.time(at // 2, at % 2 * 30) for at in STEPS], "hh:mm", "01:00", 1),
    "span": ([dt.timedelta(hours=5 * at) for at in STEPS], "[h]:mm", "10 hours", 10),
}


@pytest.mark.parametrize("form", ["parquet", "xlsx", "pandas", "pandas csv"])
@pytest.mark.parametrize("name", STORED)
def test_typed_times_are_the_same_from_every_form(tmp_path, name, form):
    cells, shown, spelt, number = STORED[name]
    path = tmp_path / f"t.{form.split()[-1]}"
    if form == "parquet":
        pq.write_table(pa.table({"v": cells}), path)
    elif form == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write(0, 0, "v")
            sheet.write_column(1, 0, cells, book.add_format({"num_format": shown}))
    elif form == "pandas csv":
        pd.DataFrame({"v": cells}).to_csv(path, index=False)
    table = as_table(pd.DataFrame({"v": cells})) if form == "pandas" else read_table(path)
    reading = read_column("v", table["v"])
    assert reading.classes.as_numbers()[2] == pytest.approx(number)
    assert reading.unit.spelt(number) == spelt


def test_excel_shows_percentages_prices_and_merged_cells(tmp_path):
    formats = {"share": "0.0%", "price": "[$€-407] #,##0.00", "angle": '0"°"', "plain": "0.00"}
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(1, 1, 1, 5, "A title")
        sheet.write_row(2, 1, [*formats, "family"])
        for at, shown in enumerate(formats.values(), 1):
            sheet.write_column(3, at, [0.07, 0.5, 1, 2], book.add_format({"num_format": shown}))
        sheet.merge_range(3, 5, 4, 5, "cats")
        sheet.merge_range(5, 5, 6, 5, "dogs")
    table = read_table(tmp_path / "t.xlsx")
    assert [table[name][0] for name in formats] == ["7%", "€0.07", "0.07°", "0.07"]
    assert table["family"].tolist() == ["cats", "cats", "dogs", "dogs"]


def test_a_column_of_dates_is_not_taken_for_the_texts():
    dates = [str(dt.date(2020, 1, 1) + dt.timedelta(at)) for at in range(200)]
    layer = np.random.default_rng(0).standard_normal((200, 4)) + np.arange(200)[:, None] / 20
    study = foldviz.from_arrays(layer, pd.DataFrame({"day": dates}))
    assert study.rows.text_column is None
    assert study.geometry("layer", "day").kind == "line"


def test_steps_that_could_be_misread():
    euros, months = read(["1,50 €", "20,25 €", "3,00 €"]).unit, read(["2020-01", "2020-05"]).unit
    assert [euros.read_step(step) for step in ("1.125", "3,5", "2,5 €")] == [1.125, 3.5, 2.5]
    assert [months.read_step(step) for step in ("3M", "3 mo", "1 year")] == [None, 3, 12]


def test_the_earliest_date_is_a_stray():
    cells = [f"2024-01-{day:02}T10:00:00+01:00" for day in range(1, 30)]
    assert read([*cells, "0001-01-01T00:00:00+01:00"]).strays.total() == 1


def test_excel_formats_count_in_every_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["price", "share"])
        for start, shown in ((1, '"$"0'), (101, '"€"0')):
            sheet.write_column(start, 0, range(100), book.add_format({"num_format": shown}))
        sheet.write_column(150, 1, [0.12125, 0.33375, 1], book.add_format({"num_format": "0.000%"}))
    table = read_table(tmp_path / "t.xlsx")
    assert read_column("price", table["price"]).classes.numbers is None
    assert read_column("share", table["share"]).classes.numbers.tolist() == [12.125, 33.375, 100]


def test_periods_and_ordered_categories_of_pandas(tmp_path):
    pd.DataFrame({"v": pd.period_range("2020-01", periods=3, freq="M")}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert read_table(tmp_path / "t.parquet")["v"].tolist() == ["2020-01", "2020-02", "2020-03"]
    sizes = pd.Categorical(["S", "L", "M"] * 20, ["S", "M", "L"], ordered=True)
    for labels in ({"v": sizes}, pd.DataFrame({"v": sizes})):
        assert foldviz.from_arrays(np.eye(60), labels).rows.variable("v").levels == ("S", "M", "L")

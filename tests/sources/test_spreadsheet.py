import csv
import gzip
import io
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.kit.reader import BadResult, ReadError
from sources.kit.tables import parsing
from sources.kit.tables.parsing import parse_sheet, read_sheet

PLAIN = "size,ms\n1024,0.5\n2048,1.25\n"
SAVED = {
    "plain": PLAIN.encode(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode(), mtime=0),
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "decimal commas": b"size;ms\n1024;0,5\n2048;1,25",
    "quoted decimal commas": b'size,ms\n1024,"0,5"\n2048,"1,25"',
    "thousands": b"size;ms\n1.024;0,5\n2 048;1,25",
    "separator hint": b"sep=;\nsize;ms\n1024;0.5\n2048;1.25",
    "reordered": b"ms,size\n0.5,1024\n1.25,2048\n",
    "blank rows": b"\n,\nsize,ms\n\n1024,0.5\n , \n2048,1.25\n\n",
    "title": b"Timings,\n\nsize,ms\n1024,0.5\n2048,1.25\n",
    "title with a comma": b"Timings, by size;\nsize;ms\n1024;0,5\n2048;1,25\n",
    "title of two cells": b"Timings,by size\nsize,ms\n1024,0.5\n2048,1.25\n",
    "spaces": b'size , ms \n 1024 ,"0.5" \n2048, 1.25 \n',
    "empty columns": b",size,ms,,\n,1024,0.5,,\n,2048,1.25,,\n",
    "joined files": b"size,ms\n1024,0.5\nsize,ms\n2048,1.25\n",
    "wide characters": "ｓize,ms\n１０２４,0.5\n2048,１．２５\n".encode(),
    "exponents": b"size,ms\n1.024E+03,5e-1\n2048.000000,1.25\n",
}


def column(*texts, delimiter=";"):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows([("name", "value"), *(("a", text) for text in texts)])
    return parse_sheet(output.getvalue(), "table.csv", ["name", "value"])


def numbers(*texts, delimiter=";", **stated):
    sheet = column(*texts, delimiter=delimiter)
    values = sheet.numbers("value", **stated)
    return [values.of(row, "value") for row in sheet.rows]


def dates(*texts, **stated):
    sheet = column(*texts)
    values = sheet.dates("value", **stated)
    return [values.of(row, "value").at for row in sheet.rows]


@pytest.mark.parametrize("required", [(), ("size", "ms")], ids=["any header", "known header"])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way, required):
    (tmp_path / "table.csv").write_bytes(SAVED[way])
    sheet = read_sheet(tmp_path / "table.csv", required)
    values = sheet.numbers("size", "ms")
    assert [(values.of(row, "size"), values.of(row, "ms")) for row in sheet.rows] == [(1024, 0.5), (2048, 1.25)]


def test_required_columns_are_found_under_other_spellings_and_the_rest_keep_theirs():
    sheet = parse_sheet("Kernel Name,Torch (ms)\nrope,1\n", "table.csv", ["kernel_name"])
    assert sheet.columns == ("kernel_name", "Torch (ms)")


def test_rows_know_their_line_in_the_file():
    sheet = parse_sheet('Title\n\na,b\n"two\nlines",1\n\nlast,2', "table.csv", ["a", "b"])
    assert [row.line for row in sheet.rows] == [4, 7]


def test_a_row_that_is_too_long_or_too_short_spoils_only_itself():
    long, short, good = parse_sheet("a,b\nx,1,5\ny\nz,2", "table.csv", ["a", "b"]).rows
    with pytest.raises(BadResult, match="more cells than the header"):
        long.text("b")
    with pytest.raises(BadResult, match="b is empty"):
        short.text("b")
    assert good.text("b") == "2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "table.csv: the file is empty"),
        ("PK\x03\x04\x00", "table.csv: this is not text"),
        ("1,2\n3,4", "table.csv: found no header .* columns a, b"),
        ("Title\na,c\n1,2", "table.csv, line 2: the header lacks b"),
        ("a,b,A\n1,2,3", "table.csv, line 1: two columns are called 'a'"),
        ('a,b\n1,2\n3,"cut', "table.csv, line 3: a quote is never closed"),
    ],
)
def test_a_file_that_is_no_table_is_refused_with_place_and_cause(text, message):
    with pytest.raises(ReadError, match=message):
        parse_sheet(text, "table.csv", ["a", "b"])


def test_figures_are_not_taken_for_an_unknown_header():
    with pytest.raises(ReadError, match="found no header"):
        parse_sheet("1024,0.5\n2048,1.25\n", "table.csv")


def test_the_size_limit_applies_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_TABLE_CHARACTERS", 1000)
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(PLAIN.encode() * 100))
    with pytest.raises(ReadError, match="over 1,000 characters"):
        read_sheet(tmp_path / "table.csv.gz")


def test_another_cell_or_the_caller_settles_the_decimal_mark():
    assert numbers("1,234", "0,5")[0] == numbers("1,234", decimal="comma")[0] == Decimal("1.234")
    assert numbers("1,234", "0.5")[0] == numbers("1,234", decimal="point")[0] == 1234
    assert numbers("1.234", delimiter=",") == [Decimal("1.234")]


@pytest.mark.parametrize(
    ("texts", "delimiter", "cause"),
    [
        (["1,234"], ",", "1234 or 1.234, and nothing in the file"),
        (["1.234", "7"], ";", "1.234 or 1234, and nothing in the file"),
        (["1,234", "0.5", "0,5"], ";", "1234 or 1.234, and the file mixes"),
    ],
)
def test_an_ambiguous_number_is_refused(texts, delimiter, cause):
    with pytest.raises(ReadError, match=f"table.csv, line 2: value is '{texts[0]}', which could be {cause}"):
        numbers(*texts, delimiter=delimiter)


@pytest.mark.parametrize(("regrouped", "fraction", "whole"), [("1.234.375", "0.5", "0,5"), ("1,234,375", "0,5", "0.5")])
def test_a_fraction_that_a_spreadsheet_took_for_thousands_is_refused(regrouped, fraction, whole):
    with pytest.raises(ReadError, match=f"line 3: value is '{regrouped}', but '{fraction}' has a decimal"):
        numbers(fraction, regrouped, delimiter=";")
    assert numbers(whole, regrouped, delimiter=";")[1] == 1_234_375


@pytest.mark.parametrize("text", ["nan", "inf", "1,23,4", "1_000", "5 ms", "#VALUE!", "-", ".", "1e9999"])
def test_what_is_no_number_is_a_bad_cell(text):
    with pytest.raises(BadResult, match="which is no number"):
        numbers(text)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-09-23 15:31:39", "2024-09-23T15:31:39.000Z", "2024-09-23T17:31:39+02:00", "20240923T153139"),
        *("2024/9/23 15:31:39 UTC", "23.09.24 15:31:39", "23/09/2024 15:31:39", "9/23/24 3:31:39 PM"),
        *("23-Sep-24 15:31:39", "Mon, 23 Sep 2024 08:31:39 -0700", "September 23rd, 2024 at 3:31:39 p.m."),
        *("45558.6469791667", "45558,64698", "Tues 23 Sept 2024 17:31:39 UTC+02", "Sep 23,2024 15:31:39"),
    ],
)
def test_a_time_reads_the_same_in_any_spelling(text):
    assert dates(text) == [datetime(2024, 9, 23, 15, 31, 39, tzinfo=UTC)]


def test_the_century_of_a_short_year_does_not_depend_on_today():
    assert [moment.year for moment in dates("23.09.69", "23.09.70")] == [2069, 1970]


def test_another_cell_or_the_caller_settles_the_order_of_a_date():
    assert dates("03/04/2025", "13/04/2025")[0].month == dates("03/04/2025", order="dmy")[0].month == 4
    assert dates("03/04/2025", "04/13/2025")[0].month == dates("03/04/2025", order="mdy")[0].month == 3
    assert dates("04/04/2025")[0].month == 4


@pytest.mark.parametrize("others", [[], ["2025-04-13"], ["13.04.2025"], ["13/04/2025", "04/13/2025"]])
def test_an_ambiguous_date_is_refused(others):
    with pytest.raises(ReadError, match="line 2: value is '03/04/2025', which could be 3 April 2025 or 4 March 2025"):
        dates("03/04/2025", *others)


@pytest.mark.parametrize(
    "text",
    [
        "2025-02-30",
        "2025-13-01",
        "2025-01-01 25:00",
        "1/1/2025 13:00 PM",
        "####",
        "31 Sep 24",
        "30 of 2025",
        "March",
        "2025-01",
        "15:31:39",
        "2025-01-01 12:00 EST",
    ],
)
def test_what_is_no_date_is_a_bad_cell(text):
    with pytest.raises(BadResult, match="which is no date"):
        dates(text)


@given(
    st.lists(st.tuples(*[st.text(' ab,;\t"\n|é', max_size=6).map("x{}x".format)] * 2), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_survive_any_dialect(rows, delimiter, quoting):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, quoting=quoting).writerows([("one", "two"), *rows])
    sheet = parse_sheet(output.getvalue(), "table.csv", ["one", "two"])
    assert [(row.text("one"), row.text("two")) for row in sheet.rows] == rows


@given(st.lists(st.integers(-(10**7), 10**7), min_size=1, max_size=3), st.integers(0, 4), st.booleans(), st.booleans())
def test_numbers_are_read_rightly_or_refused(digits, places, grouped, european):
    values = [Decimal(number).scaleb(-places) for number in digits]
    texts = [format(value, ",f" if grouped else "f") for value in values]
    texts = [text.translate(str.maketrans(".,", ",.")) if european else text for text in texts]
    assert numbers(*texts, decimal="comma" if european else "point") == values
    with suppress(ReadError):
        assert numbers(*texts) == values


@given(
    st.lists(st.dates(date(2000, 1, 1), date(2050, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%y", "%y/%m/%d", "%d.%m.%Y", "%b %d, %Y"]),
)
def test_dates_are_read_rightly_or_refused(days, spelling):
    try:
        assert [moment.date() for moment in dates(*(day.strftime(spelling) for day in days))] == days
    except ReadError as error:
        assert "nothing in the file settles which" in str(error)


@given(st.text('ab019,.;:/-e \t"\r\n\x00\ufeff', max_size=60))
def test_any_text_is_read_or_refused_by_name(text):
    try:
        sheet = parse_sheet(text, "table.csv")
        sheet.numbers(*sheet.columns), sheet.dates(*sheet.columns)
    except ReadError as error:
        assert str(error).startswith("table.csv")
    else:
        assert all(tuple(row.cells) == sheet.columns for row in sheet.rows)

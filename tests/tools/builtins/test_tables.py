import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.builtins.reading.helper import pages_of
from tools.builtins.reading.pages import Unreadable

CLEAN = "item,price,note\nJar,4.50,café\nLid,1.20,\nWax,9.00,£9\n"


def table(content):
    [page] = pages_of(content if isinstance(content, bytes) else content.encode(), ".csv")
    return [page["columns"], *page["rows"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Stock report\n\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "Product,,Remarks\n" + CLEAN,
        ",Stock report\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "Stock report,,\nJanuary,,\n,,\n" + CLEAN,
        "Account,12 34\nPeriod,January\n\n" + CLEAN,
        "# Stock, all shops, as counted\n# January\n\n" + CLEAN,
        "Stock, as of January\n" + CLEAN.replace(",", ";"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert table(content) == [line.split(",") for line in CLEAN.splitlines()]


def test_decimal_commas_are_not_separators():
    assert table("a;b\n1,5;2,5\n3,5;4,5\n") == [["a", "b"], ["1,5", "2,5"], ["3,5", "4,5"]]


def test_one_column_keeps_its_header_and_commas():
    assert table("item\nJar\nLid, large\nWax\n") == [["item"], ["Jar"], ["Lid, large"], ["Wax"]]
    assert table("price\n1,50\n2,75\n") == [["price"], ["1,50"], ["2,75"]]


def test_a_row_of_data_is_never_taken_for_the_header():
    assert table("1,Jar\n2,Lid\n") == [["column_1", "column_2"], ["1", "Jar"], ["2", "Lid"]]
    assert table("id,item\n1,Jar,a,b\n2,Lid,c,d\n")[0] == ["id", "item", "column_3", "column_4"]
    assert table("2026,2027\n5,7\n") == [["2026", "2027"], ["5", "7"]]


def test_a_stray_quote_never_joins_rows():
    text = 'id,item\n1,"Big jar\n2,Lid\n3,6" nail\n'
    assert table(text.replace(",", "\t"))[1:] == [["1", '"Big jar'], ["2", "Lid"], ["3", '6" nail']]
    for broken in (text, 'id,item\n1,"a \\"big\\", red jar"\n'):
        with pytest.raises(Unreadable, match="ine 2"):
            table(broken)


def test_no_cell_is_lost_to_a_missing_or_repeated_name():
    assert table(",a,a\n1,2,3\n4,5,6,7\n8,9,10\n")[:3] == [
        ["column_1", "a", "a_2", "column_4"],
        ["1", "2", "3", ""],
        ["4", "5", "6", "7"],
    ]


CELLS = st.text('a1 ,;|"\né', max_size=6).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=5), st.sampled_from(",;\t"))
def test_written_rows_are_read_back(rows, separator):
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows([["a", "b", "c"], *rows])
    assert table(buffer.getvalue()) == [["a", "b", "c"], *rows]

"""No reader's result depends on the warning filters, which any other thread may replace."""

import warnings

import pytest

from dtvet.errors import InputError
from dtvet.io.tables import parse_table


@pytest.fixture(autouse=True)
def discard_filter_changes(recwarn, monkeypatch):
    """Act as a second thread that leaves `catch_warnings`, and so restores the earlier filters."""
    monkeypatch.setattr(warnings, "simplefilter", lambda *args, **kwargs: None)
    monkeypatch.setattr(warnings, "filterwarnings", lambda *args, **kwargs: None)


@pytest.mark.parametrize("row_index", range(12))
def test_row_with_extra_cells_is_refused_at_any_index(monkeypatch, row_index):
    monkeypatch.setattr("dtvet.io.texttable._CHUNK_CELLS", 20)
    rows = ["1.5,1.0,ok"] * (row_index + 40)
    rows[row_index] = '1.5,1.0,"two\nlines",,,8'
    with pytest.raises(InputError, match=f"line {row_index + 2} has more cells than the 3 columns"):
        parse_table("star.csv", "\n".join(["time,flux,note", *rows]).encode())


def test_text_far_down_a_numeric_column_is_kept_without_a_warning(recwarn):
    text = "time,flux\n" + "1.5,1.0\n" * 2**19 + "2.5,bad\n"
    table = parse_table("star.csv", text.encode(), as_text=())
    assert table.columns["flux"][-1] == "bad" and not recwarn

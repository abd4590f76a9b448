"""Files of many blocks, made short by shrinking the blocks and the limits."""

import gzip

import numpy as np
import pandas as pd
import pytest

from gbviz.io.tables import ReadOptions, TableTooLongError, limits, read_file
from gbviz.io.tables.formats import blocks, text
from gbviz.utils.errors import CancelledError, GbvizError

ROWS = 1500
RANDOM = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "n": np.arange(ROWS),
        "kind": RANDOM.choice(["a", "b, c", "d"], ROWS),
        "x": np.where(RANDOM.rand(ROWS) < 0.1, np.nan, RANDOM.randn(ROWS)),
    }
)


@pytest.fixture(autouse=True, params=["in blocks", "whole"])
def small_blocks(request, monkeypatch):
    monkeypatch.setattr(blocks, "FIRST_BLOCK_BYTES", 3000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    if request.param == "whole":
        monkeypatch.setattr(text, "WHOLE_FILE_BYTES", range(10**6))
        monkeypatch.setattr(text, "_TAIL_BYTES", 500)


@pytest.fixture
def write(tmp_path):
    def write(replaced=(), encoding="utf-8", end="\n", above=""):
        lines = TABLE.to_csv(index=False).splitlines()
        for line, content in dict(replaced).items():
            lines[line - 1] = content
        path = tmp_path / "long.csv"
        path.write_bytes((above + end.join(lines) + end).encode(encoding))
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_add_up_to_the_table(write, encoding, end):
    table = read_file(write(encoding=encoding, end=end, above="Title" + end)).table
    pd.testing.assert_frame_equal(table, TABLE, check_exact=True)


def test_late_surprises_are_placed_by_line(write):
    changes = {400: "# a, b, c", 700: "", 900: "898,a,oops", 1200: '1198,"two\nlines",1'}
    reading = read_file(write(changes | {1400: "1398,a,12 kg", ROWS + 1: "Source: a survey"}))
    assert reading.table["n"].tolist() == [n for n in range(ROWS - 1) if n not in (398, 698)]
    assert reading.odd_cells[0].examples == ((900, "oops"), (1401, "12 kg"))
    assert reading.skipped == ((400, "# a b c"), (ROWS + 2, "Source: a survey"))


@pytest.mark.parametrize("row", ["998,a", "998,a,1,2", '998,"b, c"'])
def test_a_late_ragged_line_is_refused(write, row):
    with pytest.raises(GbvizError, match="Line 1000 has"):
        read_file(write({1000: row}))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(write, encoding):
    assert read_file(write({1400: "1398,Café,1"}, encoding)).table["kind"][1398] == "Café"


def test_padding_may_start_late(write):
    table = read_file(write({900: '898, "e", 2'})).table
    assert table.iloc[898].tolist() == [898, "e", 2]


def test_a_preview_stops_early(write):
    reading = read_file(write({1000: "ragged"}), preview=True)
    assert not reading.complete
    assert 10 < len(reading.table) < 200
    pd.testing.assert_frame_equal(reading.table, TABLE.head(len(reading.table)))


def test_progress_rises_to_one_and_can_cancel(write):
    shares = []
    read_file(write(), progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)

    def cancel(share):
        if 0 < share < 1:
            raise CancelledError

    with pytest.raises(CancelledError):
        read_file(write(), progress=cancel)


def test_a_table_that_is_too_long_can_be_sampled(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 900)
    with pytest.raises(TableTooLongError) as refusal:
        read_file(write())
    options = ReadOptions(sample_rows=refusal.value.max_rows)
    reading = read_file(write(), options)
    drawn = reading.table["n"]
    assert reading.notes == ("This is a random sample of 300 of the 1,500 rows.",)
    assert drawn.is_monotonic_increasing
    assert np.histogram(drawn, 3, (0, ROWS))[0] == pytest.approx([100] * 3, abs=25)
    pd.testing.assert_frame_equal(reading.table, TABLE.iloc[drawn].reset_index(drop=True))
    assert read_file(write(), options).table["n"].equals(drawn)


def test_limits_on_columns_and_unpacked_size(write, monkeypatch):
    path = write()
    path.write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 10_000))
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 20_000)
    with pytest.raises(GbvizError, match="unpacked"):
        read_file(path)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    path.write_text("1,2,3")
    with pytest.raises(GbvizError, match="3 columns; the limit is 2"):
        read_file(path)

"""Opening tables, beside pandas."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.source import Source
from gbviz.io.tables import read_file, read_table
from tests.benchmarks.support.harness import Result, best_of, seconds

ROWS, COLUMNS = 1_000_000, 20
# ru_maxrss would start at the parent's peak.
PEAK_MEMORY = """
import sys
from gbviz.io.preparation.source import Source
from gbviz.io.tables import read_table
Source.from_table("", read_table(sys.argv[1])).dataset
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def write_csv(path, rows, columns, messy=False):
    random = np.random.RandomState(0)
    table = {f"x{column}": random.randn(rows).round(6) for column in range(columns)}
    if messy:
        for name in ("x0", "x1", "x2"):
            table[name] = random.choice(["north", "south", "east", "west"], rows)
        for name in list(table)[-5:]:
            table[name] = pyarrow.array(table[name], mask=random.rand(rows) < 0.2)
    pyarrow.csv.write_csv(pyarrow.table(table), path)
    return path


def beside_pandas(work, path, speedup=None):
    """In turns, so that a busy snapshot slows both."""
    turns = [
        (seconds(lambda: read_table(path)), seconds(lambda: pd.read_csv(path))) for _ in range(5)
    ]
    ours, theirs = np.min(turns, axis=0)
    return Result(work, ours, peer="pandas.read_csv", peer_value=theirs, speedup=speedup)


def run() -> Iterator[Result]:
    yield Result("Load the demo data", best_of(lambda: load_builtin("demo").dataset))
    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(Path(folder) / "table.csv", ROWS, COLUMNS)
        yield beside_pandas("Open a CSV, 1M × 20", path, 1 / 1.3)
        yield Result("Preview it", best_of(lambda: read_file(path, preview=True)))
        table = read_table(path)
        yield Result("Make its data set", best_of(lambda: Source.from_table("", table).dataset))
        if sys.platform == "linux":
            kilobytes = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, path])
            yield Result("Peak memory for both", int(kilobytes) / 2**20, limit=1.2, unit="GB")
        write_csv(path, ROWS, COLUMNS, messy=True)
        yield beside_pandas("Open a CSV, 1M × 20, with text and missing cells", path, 1 / 1.3)
        with path.open("a") as file:
            file.write("\nSource: a survey\n")
        yield beside_pandas("The same with a footer", path)
        yield beside_pandas("Open a CSV, 5,000 × 2,000", write_csv(path, 5000, 2000))

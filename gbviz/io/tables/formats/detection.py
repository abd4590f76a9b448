"""What a file's first bytes say it is, and the unpacking of compressed ones."""

import bz2
import gzip
import lzma
import re
import zipfile
from io import BufferedReader
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from gbviz.io.tables.reading import UnclearTableError, listed
from gbviz.utils.errors import GbvizError

SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".data", ".xlsx", ".xls", ".ods", ".parquet", ".dta"),
    *(".gz", ".zip", ".bz2", ".xz"),
)
START_BYTES = 1 << 16
ZIP = b"PK\x03\x04"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
PARQUET = b"PAR1\x15"
STATA = re.compile(rb"<stata_dta>|[f-s][\x01\x02]\x01")
PICKLES = "Pickles can run code, so gbviz never opens them; save it as CSV."

_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_AS_CSV = "which gbviz does not read; save it as CSV"
_LIBSVM_LINE = rb"[-+]?[\d.,e+-]+(?:[ \t]+(?:qid|0|[1-9]\d*):[-+\d.eE]+)"
_REFUSALS = {
    rb"\x80[\x02-\x05]": PICKLES,
    rb"\$FL[23]": f"This is an SPSS file, {_AS_CSV}, as with pandas.read_spss.",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": (
        f"This is a SAS file, {_AS_CSV}, as with pandas.read_sas."
    ),
    rb"RD[XA][23]\n|X\n\0\0\0": f"This is an R data file, {_AS_CSV}, as with write.csv in R.",
    rb"ARROW1\0\0|FEA1\0": f"This is a Feather file, {_AS_CSV}, as with pandas.read_feather.",
    rb"\x89HDF": f"This is an HDF5 file, {_AS_CSV}.",
    rb"MATLAB \d\.\d MAT-file": f"This is a MATLAB file, {_AS_CSV}, as with writetable.",
    rb"\x93NUMPY": f"This is a NumPy array, {_AS_CSV}, as with numpy.savetxt.",
    rb"SQLite format 3\0": "This is an SQLite database; save one of its tables as CSV.",
    rb"%PDF-\d": "This is a PDF, not a table; copy the table's cells, or save it as CSV.",
    rb"(?s:.{257})ustar[\0 ][0 ]": "This is a tar archive; unpack it first.",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "This is a 7z, RAR or zstd archive; unpack it first.",
    rb"(?i)(?:\xef\xbb\xbf)?(?:[ \t]*+(?:%.*+|\r)?\n)*+[ \t]*@relation\s": (
        f"This is an ARFF file, {_AS_CSV}, as with Weka or scipy.io.arff.loadarff."
    ),
    # Two pairs in the first line and one in the next, or labels such as +1.
    rb"(?:#.*+\n)*+(?:%b{2,}+\s*(?:\n%b|\Z)|(?=[-+]1 )%b)" % ((_LIBSVM_LINE,) * 3): (
        f"This is a LIBSVM file, {_AS_CSV}, as with sklearn.datasets.load_svmlight_file."
    ),
}


def refuse_other_formats(start: bytes) -> None:
    for pattern, message in _REFUSALS.items():
        if re.match(pattern, start):
            raise GbvizError(message)


class Unpacked(NamedTuple):
    file: BufferedReader
    name: str = ""
    tables: tuple[str, ...] = ()  # of a zip that has several


def unpacked(file: BufferedReader, wanted: str | int | None) -> Unpacked | None:
    """The content of a compressed file, or the table in a zip. None for any other file."""
    start = file.peek(START_BYTES)
    for pattern, module in _COMPRESSIONS.items():
        if re.match(pattern, start):
            return Unpacked(BufferedReader(module.open(file), START_BYTES))
    if not start.startswith(ZIP):
        return None
    try:
        found = _from_zip(zipfile.ZipFile(file), wanted)
    except (RuntimeError, UnicodeError) as error:  # a password, or an unknown compression
        raise GbvizError(f"The zip cannot be opened, so unpack it first: {error}.") from error
    file.seek(0)  # a zip's member keeps its own position
    return found


def _from_zip(archive: zipfile.ZipFile, wanted: str | int | None) -> Unpacked | None:
    if _WORKBOOK_PARTS & set(archive.namelist()):
        return None
    names = _tables(archive)
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        wanted = names[wanted]
    if not names:
        raise GbvizError("The zip holds no table.")
    if len(names) > 1 and wanted not in names:
        raise UnclearTableError(
            f"The zip holds {listed(names, 8)}; unpack it, or choose one of them.", "sheet"
        )
    name = str(wanted) if len(names) > 1 else names[0]
    member: Any = archive.open(name)
    return Unpacked(BufferedReader(member, START_BYTES), name, names if len(names) > 1 else ())


def _tables(archive: zipfile.ZipFile) -> tuple[str, ...]:
    """Without the files that describe the data, and those that a Mac adds."""
    paths = [PurePosixPath(m.filename) for m in archive.infolist() if not m.is_dir()]
    paths = [path for path in paths if not path.name.startswith(".")]
    tables = [p for p in paths if p.suffix.lower() in SUFFIXES and p.stem.lower() != "readme"]
    chosen = set(tables or (paths if len(paths) == 1 else ()))
    return tuple(name for name in archive.namelist() if PurePosixPath(name) in chosen)

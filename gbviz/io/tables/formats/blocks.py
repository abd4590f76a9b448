"""A text file as blocks of whole rows in UTF-8, so that it is never held whole."""

import codecs
from collections.abc import Iterator
from io import BufferedReader

import numpy as np
from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from gbviz.io.tables import limits
from gbviz.io.tables.reading import UnclearTableError
from gbviz.utils.errors import GbvizError

FIRST_BLOCK_BYTES = 1 << 20
BLOCK_BYTES = 4 << 20
_MAX_ROW_BYTES = 16 << 20


class Blocks:
    def __init__(
        self,
        file: BufferedReader,
        limit: int,
        encoding: str | None = None,
        usual: str | None = None,
    ) -> None:
        """`usual` is the encoding of text that is not Unicode, instead of Windows-1252."""
        self.encoding = encoding  # stays None while everything is ASCII
        self._file, self._limit = file, limit
        self._candidates = ["utf_8", "utf_16", usual or "cp1252", "cp1252"]

    def __iter__(self) -> Iterator[bytes]:
        """Lines end in \\n, and no block ends within a quoted cell."""
        pending = b""
        for chunk in self._in_utf8():
            pending += chunk
            if self._is_at_end():
                break
            end = (pending.rfind(b"\n") + 1) or (pending.rfind(b"\r", 0, -1) + 1)
            is_long = len(pending) > _MAX_ROW_BYTES
            if is_long and not end:
                raise GbvizError("This is not a table: a line is longer than 16 MB.")
            in_quotes = b'"' in pending and occurrences(pending[:end], '"') % 2
            if end and (is_long or not in_quotes):  # a long wait means a lone mark, as in 5"
                yield _with_plain_ends(pending[:end])
                pending = pending[end:]
        if pending:
            yield _with_plain_ends(pending if pending.endswith(b"\n") else pending + b"\n")

    def _in_utf8(self) -> Iterator[bytes]:
        decoder, size = None, 0
        while chunk := self._read(BLOCK_BYTES if size else FIRST_BLOCK_BYTES):
            size += len(chunk)
            limits.check_unpacked_size(size, self._limit)
            if self.encoding is None and chunk.isascii():
                yield chunk
                continue
            self.encoding = self.encoding or _detect_encoding(chunk, self._candidates)
            try:
                "".encode(self.encoding)  # refuses codecs that are not for text
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(chunk, final=self._is_at_end())
            except LookupError as error:
                raise GbvizError(f"There is no encoding named {self.encoding!r}.") from error
            except UnicodeError as error:
                raise _other_encoding(f"The text is not {self.encoding}") from error
            yield text.removeprefix("\ufeff").encode()

    def _is_at_end(self) -> bool:
        return not self._file.peek(1)

    def _read(self, size: int) -> bytes:
        return self._file.read(size) + self._file.readline(size)


def occurrences(block: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _other_encoding(problem: str) -> UnclearTableError:
    return UnclearTableError(f"{problem}; name its encoding.", "encoding")


def _detect_encoding(chunk: bytes, candidates: list[str]) -> str:
    names = [iana_name(name, strict=False) for name in candidates]
    whole = chunk + b" " * (len(chunk) % 2)  # a chunk may end halfway through a UTF-16 newline
    matches = from_bytes(whole, cp_isolation=names, threshold=1.0)
    if not matches:
        raise _other_encoding("This is not text in UTF-8, UTF-16 or Windows-1252")
    # `best()` ranks by how much the text reads like prose, and takes a true minus sign for cp1252.
    return min((n for m in matches for n in m.could_be_from_charset), key=names.index)


def _with_plain_ends(block: bytes) -> bytes:
    if b"\0" in block:
        raise _other_encoding("This is not text, or not in a usual encoding: it holds zero bytes")
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block

"""A worksheet as a learner meets it: filled in up to a beat, perhaps with blanks to type in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gbviz.explain.stages.beat import Beat
from gbviz.text.answers import Marking
from gbviz.text.worksheet.table import Sheet, SheetColumn

HEADING = -1  # in the place of a row


class SheetCell(NamedTuple):
    row: int
    key: str  # of its column


class Remark(NamedTuple):
    wordings: tuple[str, ...]  # ever shorter
    color: str = "text"  # or "muted", or "problem"


@dataclass(frozen=True)
class ShownSheet:
    sheet: Sheet
    beat: Beat = Beat.ADD
    followed: int | None = None
    hides_answers: bool = False
    is_editable: bool = False
    attempts: dict[SheetCell, str] = field(default_factory=dict)  # the answers that were typed

    def column(self, cell: SheetCell) -> SheetColumn:
        return self.sheet.column(cell.key)

    def has(self, cell: SheetCell) -> bool:
        return cell.row < self.sheet.n_rows and cell.key in self.sheet.keys

    def text(self, cell: SheetCell) -> str:
        column = self.column(cell)
        if cell.row == HEADING:
            return column.heading
        if column.beat > self.beat:
            return ""
        return self.attempts.get(cell, "") if self.asks(cell) else column.cells[cell.row]

    def asks(self, cell: SheetCell) -> bool:
        """Whether it is a blank for the learner to fill."""
        column = self.column(cell)
        is_due = cell.row != HEADING and column.beat <= self.beat
        return self.hides_answers and is_due and column.is_answer(cell.row)

    def marking(self, cell: SheetCell) -> Marking | None:
        """None unless an answer has been typed there."""
        typed = self.asks(cell) and self.attempts.get(cell)
        return self.column(cell).check(cell.row, typed) if typed else None

    def entry(self, cell: SheetCell) -> str | None:
        """The text that editing begins with; None if the cell cannot be typed over."""
        column = self.column(cell)
        if self.asks(cell):
            return self.text(cell)
        if column.name is None or not self.is_editable:
            return None
        return column.name if cell.row == HEADING else column.entries[cell.row]

    def next_like(self, cell: SheetCell, step: int, across: bool) -> SheetCell | None:
        """The next blank after a blank, or the next of the user's cells after one of those."""
        keys = self.sheet.keys
        rows = [HEADING] if cell.row == HEADING else range(self.sheet.n_rows)
        cells = [SheetCell(row, key) for row in rows for key in keys]
        if not across:
            cells.sort(key=lambda each: keys.index(each.key))
        alike = [c for c in cells if self.entry(c) is not None and self.asks(c) == self.asks(cell)]
        at = alike.index(cell) + step
        return alike[at] if 0 <= at < len(alike) else None

    def tip(self, cell: SheetCell) -> str:
        column = self.column(cell)
        if column.name is not None:
            text = column.name if cell.row == HEADING else column.entries[cell.row] or "missing"
            return text + "\nDouble-click to change it" * self.is_editable
        is_kept_back = self.hides_answers and column.values is not None
        if cell.row == HEADING or is_kept_back or not (column.working and self.text(cell)):
            return column.help
        return "\n".join(filter(None, column.working(cell.row)))

    def captions(self) -> list[str]:
        """Ever shorter."""
        sheet, title = self.sheet, self.sheet.title
        if self.hides_answers:
            return [f"{title} · click a box and type your answer", title]
        if sheet.start is not None:
            whole, value = sheet.start.sum, sheet.start.sum.rpartition(" = ")[2]
            return [f"{title} · {whole}", whole, f"{title} · start = {value}", title]
        return [f"{title} · double-click a value to change it"] * self.is_editable + [title]

    def remark(self, picked: SheetCell | None) -> Remark:
        """On the picked cell; or else on the followed row, as far as the beat has got."""
        sheet = self.sheet
        if picked is not None and self.asks(picked):
            if marking := self.marking(picked):
                return Remark((marking.reason,), "text" if marking.is_right else "problem")
            return Remark((self.column(picked).help,), "muted")
        due = [column for column in sheet.columns if column.beat <= self.beat]
        if sheet.note and self.beat >= Beat.FIT:
            return Remark((sheet.note,))
        if self.hides_answers:
            rules = [f"Leaf {leaf.letter}: {leaf.rule}" for leaf in sheet.leaves]
            has_tree = bool(rules) and self.beat >= Beat.FIT
            return Remark((" · ".join(rules) if has_tree else due[-1].help,), "muted")
        latest = [column for column in due if column.working and column.beat == self.beat]
        column = latest[-1] if latest and self.beat != Beat.ADD else sheet.column(sheet.lead)
        if picked is not None and self.column(picked) in due and self.column(picked).name is None:
            column = column if picked.key == "row" else self.column(picked)
        row = self.followed or 0
        if column not in due or column.working is None or not column.cells[row]:
            return Remark(((column if column in due else due[-1]).help,), "muted")
        working = column.working(row)
        return Remark(("  ·  ".join(filter(None, working)), working.sum))

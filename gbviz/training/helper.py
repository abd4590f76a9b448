"""What a helper thread does for the grower; see `crew`."""

from gbviz.training import crew
from gbviz.training.crew import part_of
from gbviz.training.lean import give_way, lean_kernel, swap_if
from gbviz.training.levels import Levels
from gbviz.training.passes import fill_part, partition_part
from gbviz.training.problem import Goal, Rules
from gbviz.training.scratch import Scratch, Tallies
from gbviz.training.search import search
from gbviz.training.store import Buffers


@lean_kernel
def serve(
    part: int,
    tallies: Tallies,
    jottings: Buffers,
    levels: Levels,
    goal: Goal,
    rules: Rules,
    scratch: Scratch,
    out: Buffers,
) -> None:
    """Do this part of every pass, until dismissed.

    `tallies` shares only its amounts and total with the grower's. `jottings` holds one node.
    """
    note, parts, state = scratch.board[part], len(scratch.board), crew.IDLE
    span = part_of(part, parts, 0, len(levels.place))
    while state != crew.DISMISSED:
        state = swap_if(note, crew.STATE, crew.POSTED, crew.TAKEN)
        if state != crew.POSTED:
            give_way()
            continue
        start, stop, target = note[crew.START], note[crew.STOP], note[crew.TARGET]
        rows, detail = scratch.order[start:stop], note[crew.DETAIL]
        task = note[crew.TASK]
        if task in (crew.FILL, crew.FILL_BY_ROWS):
            fill_part(task, part, parts, rows, target, detail, levels, tallies.amounts, scratch)
        elif task == crew.SEARCH:
            histogram = scratch.histograms[target] if target >= 0 else tallies.groups[:0]
            targets, nothing = goal.targets[detail], (-1.0, -1)
            scratch.numbers[part] = search(
                span,
                nothing,
                rows,
                targets,
                histogram,
                0,
                levels,
                goal,
                rules,
                tallies,
                jottings,
                0,
            )[0]
            note[crew.RESULT] = jottings.feature[0]
        else:
            low, high = part_of(part, parts, start, stop)
            note[crew.RESULT] = partition_part(low, high, target, detail, levels, scratch, out)
        swap_if(note, crew.STATE, crew.TAKEN, crew.IDLE)

"""A round's trees, one for each class, do not depend on each other, so threads share them out."""

from collections.abc import Sequence

from gbviz.model.kernels import in_shards
from gbviz.training.problem import Goal
from gbviz.training.rounds import Grower, Job
from gbviz.training.store import TreeStore


class ClassGrowers:
    """Stands in for one `Grower`, for one round at a time."""

    def __init__(self, growers: Sequence[Grower], n_classes: int) -> None:
        self._growers = growers
        self._stores = [TreeStore(n_classes, 1) for _ in growers[1:]]

    def grow(self, first: int, stop: int, job: Job, goal: Goal, store: TreeStore) -> None:
        stores, parts = [store, *self._stores], len(self._growers)
        ends = [first + (stop - first) * part // parts for part in range(parts + 1)]

        def grow_parts(low: int, high: int) -> None:
            for part in range(low, high):
                self._growers[part].grow(ends[part], ends[part + 1], job, goal, stores[part])

        in_shards(grow_parts, parts)
        for aside in self._stores:
            store.extend(aside.trees(), aside.n_flags)
            aside.empty()

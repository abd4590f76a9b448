"""Growing a round's trees, one for each class, on several threads, since none needs another."""

from collections.abc import Sequence

from gbviz.training.methods.rounds import Grower
from gbviz.training.methods.steps import RoundPlan
from gbviz.training.store import TreeStore
from gbviz.training.tree.params import TreeTargets
from gbviz.utils.parallel import in_shards


class ClassGrowers:
    """Stands in for one `Grower`, for one round at a time."""

    def __init__(self, growers: Sequence[Grower], n_classes: int) -> None:
        self._growers = growers
        self._stores = [TreeStore(n_classes, 1) for _ in growers[1:]]

    def grow(
        self, first: int, stop: int, plan: RoundPlan, targets: TreeTargets, store: TreeStore
    ) -> None:
        stores, parts = [store, *self._stores], len(self._growers)
        ends = [first + (stop - first) * part // parts for part in range(parts + 1)]

        def grow_parts(low: int, high: int) -> None:
            for part in range(low, high):
                self._growers[part].grow(ends[part], ends[part + 1], plan, targets, stores[part])

        in_shards(grow_parts, parts)
        for aside in self._stores:
            store.extend(aside.trees(), aside.n_flags)
            aside.empty()

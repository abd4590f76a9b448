"""Whether a kernel is being compiled right now, so that the window can say why it waits."""

from numba.core import event


class _Counter(event.Listener):
    running = 0

    def on_start(self, _: event.Event) -> None:
        self.running += 1

    def on_end(self, _: event.Event) -> None:
        self.running -= 1


_COMPILATIONS = _Counter()
event.register("numba:compile", _COMPILATIONS)


def is_compiling() -> bool:
    return _COMPILATIONS.running > 0

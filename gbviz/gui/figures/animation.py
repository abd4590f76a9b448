"""A run of stages as the frames of an animation."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

from gbviz.gui.controller import Controller
from gbviz.utils.errors import GbvizError

MOST_FRAMES = 1000
DEFAULT_SPEED, SLOWEST, FASTEST = 10, 0.2, 50  # frames a second; viewers slow down any faster
_DEFAULT_FRAMES = 100


def default_step(stages: int) -> int:
    return max(1, ceil(stages / _DEFAULT_FRAMES))


def animation_stages(first: int, last: int, step: int | None, last_of_run: int) -> list[int]:
    """The stages that become frames. Both ends are included, whatever the step."""
    if not 0 <= first < last <= last_of_run:
        raise GbvizError(
            f"The stages must run upwards within 0 to {last_of_run}, not from {first} to {last}."
        )
    if step is not None and step < 1:
        raise GbvizError(f"The step between stages must be 1 at least, not {step}.")
    stages = [*range(first, last, step or default_step(last - first)), last]
    if len(stages) > MOST_FRAMES:
        raise GbvizError(
            f"An animation may have {MOST_FRAMES:,} frames, not {len(stages):,}; take larger steps."
        )
    return stages


@contextmanager
def recording_animation(controller: Controller) -> Iterator[None]:
    """Views jump from stage to stage without motion, and the focus comes back afterwards."""
    focus, animated = controller.session.focus, controller.playback.animated
    controller.playback.play(False)
    controller.playback.animated, controller.playback.phase = False, 1.0
    try:
        yield
    finally:
        controller.session.look(**vars(focus))
        controller.flush()
        controller.playback.animated = animated

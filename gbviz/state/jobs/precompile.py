"""Compiling kernels before the window asks for them.

numba compiles one kernel at a time in a process, and shares its results through the disk. So a
helper process first takes a share of what the demo needs. It then compiles all else at the lowest
priority, while the demo plays. If the user gets there first, the window compiles what is left.

A stamp in the cache says that the demo's kernels, or all, are there. `./run` starts this module at
every launch, so it imports numba only when there is work to do.
"""

import atexit
import ctypes
import os
import signal
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
_MODULE = "gbviz.state.jobs.precompile"
_LAYERS_WITH_KERNELS = ("utils", "model", "training", "explain")


def start_precompiling() -> None:
    """Start the helper, once, unless all kernels are in the cache."""
    if _is_compiling() or not is_stamped("all"):
        _start_helper()


def compile_for_demo() -> None:
    """Return once the demo's kernels are in the cache."""
    if not is_stamped("demo"):
        print("gbviz: compiling for this computer; this takes some seconds, once", file=sys.stderr)
        _start_helper()
        from gbviz.state.jobs import kernel_calls

        kernel_calls.run_demo()
        stamp("demo")


def stamp(name: str) -> None:
    """Note the state of the sources, and which files the cache has now."""
    with suppress(OSError):  # with no stamp, the next launch only loads the kernels to no purpose
        files = map(str, _cache_folder().rglob("*.nb[ic]"))
        _stamp_file(name).parent.mkdir(parents=True, exist_ok=True)
        _stamp_file(name).write_bytes(os.fsencode("\n".join([_fingerprint(), *files])))


def is_stamped(name: str) -> bool:
    """Whether the sources are still as stamped, and the cache has lost no file since."""
    try:
        fingerprint, *files = os.fsdecode(_stamp_file(name).read_bytes()).split("\n")
        return fingerprint == _fingerprint() and all(map(os.path.exists, files))
    except OSError:
        return False


def _is_compiling() -> bool:
    """If so, any stamp is wrong, as when two kinds of processor share a home folder."""
    if "numba" not in sys.modules:  # importing it would only delay the helper
        return False
    from gbviz.utils.compile_time import is_compiling

    return is_compiling()


def _cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or _PACKAGE).absolute()


def _stamp_file(name: str) -> Path:
    return _cache_folder() / "__pycache__" / f"gbviz-{name}.{sys.implementation.cache_tag}.stamp"


def _fingerprint() -> str:
    """It changes with the kernels' sources, their place, and any new installation of numba."""
    numba, checksum = find_spec("numba"), 0
    installed = numba and numba.origin and Path(numba.origin).stat().st_mtime
    for layer in _LAYERS_WITH_KERNELS:
        for source in sorted((_PACKAGE / layer).rglob("*.py")):
            checksum = zlib.crc32(source.read_bytes(), checksum)
    return f"{checksum} {_PACKAGE} {installed}"


@cache
def _start_helper() -> None:
    command = [sys.executable, "-P", "-m", _MODULE, "helper"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(process.wait)
    atexit.register(process.kill)  # each kernel is saved when done, so the next launch goes on


def _help() -> None:
    if not is_stamped("demo"):
        from gbviz.state.jobs.kernel_calls import share_demo

        share_demo()
    _take_lowest_priority()
    from gbviz.state.jobs.kernel_calls import use_kernels

    use_kernels()
    stamp("demo")
    stamp("all")


def _take_lowest_priority() -> None:
    if sys.platform == "win32":
        this_process, idle = ctypes.c_void_p(-1), 0x40
        ctypes.windll.kernel32.SetPriorityClass(this_process, idle)
    else:
        os.nice(19)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it at once, with no traceback
    (_help if sys.argv[1:] == ["helper"] else compile_for_demo)()

"""`python -m tests.benchmarks [AREA ...]` prints the tables in docs/performance.md."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

areas = sys.argv[1:] or sorted(p.stem[6:] for p in Path(__file__).parent.glob("bench_*.py"))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
os.environ.update(GBVIZ_THREADS="2", OMP_NUM_THREADS="2")
if len(areas) == 1:
    print(f"\n### {areas[0].capitalize().replace('_', ' ')}\n")
    print("| Work | gbviz | Peer (its time ÷ ours) | Target | |\n|---|---|---|---|---|")
    for result in importlib.import_module(f"tests.benchmarks.bench_{areas[0]}").run():
        print(result.row(), flush=True)
else:
    for area in areas:  # a process each, so that no area inherits another's threads or memory
        subprocess.run([sys.executable, "-m", "tests.benchmarks", area], check=True)

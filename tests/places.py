"""Where the tests' input files are."""

from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
FAULTS = FIXTURES / "faults"
"""Small generated files, each of which is easy to read wrongly."""
TABLES = Path(__file__).parents[2] / "shared" / "tables"
"""Published tables, kept beside the checkout. Tests that need them skip when they are absent."""

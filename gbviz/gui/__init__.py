"""The window. No other package imports Qt."""

import PySide6.QtCore  # noqa: F401  pyqtgraph takes whichever Qt binding is loaded first

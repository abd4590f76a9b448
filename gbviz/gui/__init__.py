"""The window. The layers below it import no Qt.

`main_window` puts together the training `panel/`, the tabs of `views/` and the menus of
`actions/`, `files/`, `figures/` and `lessons/`. `controller` joins them to the session, and
`playback` runs the timeline. `plotting/` and `widgets/` hold the parts that views share.
"""

import PySide6.QtCore  # noqa: F401  pyqtgraph takes whichever Qt binding is loaded first

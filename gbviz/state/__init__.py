"""What the window shows, without Qt.

A `Session` holds the `Document` that is saved, the `Run` trained from it, and the `Focus` that
the user looks at. Views draw a `Snapshot` of the last two.
"""

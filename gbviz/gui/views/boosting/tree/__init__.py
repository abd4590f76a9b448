"""The tree inspector: every split and leaf of the tree that this stage added."""

"""Why a node split as it did: all its candidates ranked, and any one of them evaluated."""

"""One short witness checker per quantity. Trusted: no float, no solver, no search."""

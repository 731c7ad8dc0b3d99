"""Parse, type and evaluate statements. Trusted; witnesses come from the oracle of a `Context`."""

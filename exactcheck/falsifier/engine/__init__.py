"""Counterexample search for any `frontend.FrontEnd`. See docs/internals/search-engine.md."""

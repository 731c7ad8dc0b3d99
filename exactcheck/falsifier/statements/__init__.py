"""The engine's front end for the statement language. `search_case` and `audit_case` are the entry points."""

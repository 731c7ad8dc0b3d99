"""Search Lean statements for counterexamples, and write disproofs. Untrusted: Lean checks the result."""

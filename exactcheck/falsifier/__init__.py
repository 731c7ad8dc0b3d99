"""Counterexample search. It is untrusted: every instance that it reports has been verified independently."""

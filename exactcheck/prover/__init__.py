"""Find proofs and counterexamples over ranges of real variables.

Nothing here is trusted: a proof counts once `verifier.proofs` accepts it, a counterexample once `verify`
does.
"""

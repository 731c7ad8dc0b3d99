"""Export cases to Lean 4. Untrusted: Lean's kernel checks what is written."""

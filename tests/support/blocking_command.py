"""The `exactcheck` command, except that verifying `slow.toml` spends minutes in one FLINT call."""

from flint import fmpq, fmpq_mat

from exactcheck.cli import main, verify
from exactcheck.verifier.verification import verify_case


def verify_or_block(case, context):
    if case.name == "slow.toml":
        fmpq_mat([[fmpq(1, 1 + i**3 + j**3 + i * j) for i in range(300)] for j in range(300)]).inv()
    return verify_case(case, context)


if __name__ == "__main__":
    verify.verify_case = verify_or_block
    raise SystemExit(main())

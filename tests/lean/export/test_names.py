import subprocess

from exactcheck.lean.export.names import NameAllocator, escape_comment, is_keyword, make_identifier
from tests.support.lean import require_lean

PRINT_TOKENS = """import Lean
#eval show Lean.CoreM _ from do
  IO.println (" ".intercalate (Lean.Parser.getTokenTable (← Lean.getEnv)).values.toList)
"""


def test_every_keyword_is_escaped():
    tokens = subprocess.run(
        [require_lean(), "--stdin"], input=PRINT_TOKENS, capture_output=True, encoding="utf-8"
    ).stdout
    words = [token for token in tokens.split() if token.isidentifier()]
    assert "theorem" in words
    assert [word for word in words if make_identifier(word) == word] == []
    assert not is_keyword("gamma")


def test_names_are_unique_and_never_captured():
    names = NameAllocator(["sum"])
    assert names.allocate_local("dot", []) == "dot"
    declared = [names.allocate_global(text) for text in ("sum", "x", "x_eval", "dot", "a b", "a-b")]
    assert declared == ["sum'", "x", "x_eval'", "dot'", "a_b", "a_b'"]
    assert [names.allocate_local("x", []), names.allocate_local("dot", ["dot"])] == ["x'", "dot'2"]


def test_comment_delimiters_are_escaped():
    assert escape_comment("a-/-/b\n\x00/-") == "a- / - /b / -"

"""Read text and TOML files, with error messages that give the fix."""

import re
import sys
import threading
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exactcheck.errors import InputError

#: Python reads an unquoted integer in quadratic time. A quoted one may be longer.
_MAX_UNQUOTED_DIGITS = 100_000
#: Guards the interpreter-wide limit on the digits of an integer.
_DIGIT_LIMIT_LOCK = threading.Lock()

_UNUSUAL_SPACE = r"[\u00a0\u2000-\u200f\u202f\u3000\ufeff]"
_TOML_HINTS = (
    (r"^```", "remove the Markdown fence"),
    (r"[“”‘’]", "use straight quotes"),
    (_UNUSUAL_SPACE, "the line holds an invisible or non-breaking space; retype it"),
    (r"=\s*[-+]?\d+,\d+\s*$", "write decimals with a point, not a comma"),
    (r"^\s*\w+\(.*\)\s*=", 'put the head of a function in quotes, as in "f(k)" = "..."'),
    (r"^\s*[^=]*[^\x00-\x7f][^=]*=", 'put a name with non-ASCII letters in quotes, as in "γ" = "..."'),
    (r"\d\s*/\s*\d", 'put fractions in quotes, as in "1/3"'),
    (r"(?<!\d)\.\d|\d\.(?!\d)", "a decimal point needs a digit on each side, as in 0.5"),
    (r"=.*\b(True|False)\b", "write true and false in lower case"),
    (r"=.*[^-+\d\s\[\]{},.=_eE]", "put text and expressions in quotes"),
)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Parse `text`. Decimals are returned as strings, so that they stay exact."""
    try:
        with _DIGIT_LIMIT_LOCK, _allow_long_integers():
            return tomllib.loads(unicodedata.normalize("NFC", text), parse_float=str)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}{_format_toml_hint(text, str(error))}") from None
    except ValueError:
        raise InputError(f"put an integer of more than {_MAX_UNQUOTED_DIGITS:,} digits in quotes") from None
    except RecursionError:
        raise InputError("the lists are nested too deeply") from None


@contextmanager
def _allow_long_integers() -> Iterator[None]:
    previous_limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(_MAX_UNQUOTED_DIGITS)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(previous_limit)


def _format_toml_hint(text: str, message: str) -> str:
    position = re.search(r"line (\d+), column (\d+)", message)
    if position is None:
        return "; is the file truncated, or a bracket or quote left open?"
    line = text.split("\n")[int(position[1]) - 1]
    start = max(0, int(position[2]) - 60)
    excerpt = line[start : start + 120]
    unquoted = re.sub(r'"[^"]*"|\'[^\']*\'|#.*', "", line[:10_000])
    hint = next((hint for pattern, hint in _TOML_HINTS if re.search(pattern, unquoted[:2000])), None)
    if "\0" in line:
        hint = "save the file as UTF-8"
    elif "overwrite" in message or "twice" in message:
        hint = "this key or table appears twice; keep one"
    return f"{'; ' + hint if hint else ''}\n    {excerpt}"

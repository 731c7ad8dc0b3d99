import builtins
from itertools import count

from exactcheck.runtime import timing


def test_lazy_and_nested_imports_are_excluded(tmp_path, monkeypatch):
    modules = {
        "timed_inner": "from exactcheck.runtime import timing\nVALUE = timing.perf_counter()",
        "timed_outer": "from timed_inner import VALUE",
        "timed_user": "lazy import timed_outer\ndef compute(): return timed_outer.VALUE",
    }
    for name, source in modules.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    from timed_user import compute

    original_import = builtins.__import__
    monkeypatch.setattr(timing, "perf_counter", count().__next__)
    value, seconds = timing.measure_without_imports(compute)
    # The clock advances by 1 on each reading: once before the outermost import, and once after it.
    assert (value > 2, seconds) == (True, 2)
    assert builtins.__import__ is original_import

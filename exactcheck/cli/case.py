"""`exactcheck case`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from exactcheck.cli.console import print_json, print_lines, print_text
from exactcheck.cli.execution import EXPECTED, check_output_path
from exactcheck.errors import InputError, format_suggestion
from exactcheck.formats.files import read_text
from exactcheck.report.layout import Line
from exactcheck.runtime.output import write_file

EXAMPLE = "exactcheck case gordon_fig4 --out fig4.toml"

_PACKAGE = Path(__file__).parents[1]
#: In a checkout the cases lie beside the package; a wheel has them inside it.
_CASES_DIRECTORY = _PACKAGE / "cases" if (_PACKAGE / "cases").is_dir() else _PACKAGE.parent / "cases"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the case to print; without it, list them")
    parser.add_argument("--out", metavar="FILE", help="write the case to a file")


def run(arguments: Namespace) -> int:
    files = {
        x.relative_to(_CASES_DIRECTORY).with_suffix("").as_posix(): x
        for x in sorted(_CASES_DIRECTORY.rglob("*.toml"))
    }
    if arguments.name is None:
        if arguments.out:
            raise InputError("--out needs the name of a case; `exactcheck case` lists them")
        for name in files:
            print_json({"name": name}) if arguments.json else print_lines([Line(name)])
        return EXPECTED
    name = arguments.name.removeprefix("cases/").removesuffix(".toml")
    if name not in files:
        raise InputError(f"there is no case {name!r} (see `exactcheck case`){format_suggestion(name, files)}")
    text = read_text(files[name])
    if arguments.out:
        write_file(check_output_path(arguments.out, [files[name]]), text)
    if arguments.json:
        print_json({"name": name, "text": text})
    elif not arguments.out:
        print_text(text)
    return EXPECTED

"""`exactcheck list`"""

from argparse import ArgumentParser, Namespace

from exactcheck import catalogue
from exactcheck.cli.console import print_json, print_lines
from exactcheck.cli.execution import EXPECTED
from exactcheck.report.layout import Line

EXAMPLE = "exactcheck list gordon"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("system", nargs="?", metavar="SYSTEM", help="list this system only")


def run(arguments: Namespace) -> int:
    entries = {id: catalogue.load_source(id).metadata for id in catalogue.list_ids(arguments.system)}
    width = max(map(len, entries))
    for id, metadata in entries.items():
        role, status, title = (metadata.get(key, "") for key in ("role", "status", "title"))
        if arguments.json:
            print_json({"id": id, "role": role, "status": status, "title": title})
        else:
            print_lines([Line(f"{id:<{width}}  {role:<9}  {status:<5}  {title}".rstrip())])
    return EXPECTED

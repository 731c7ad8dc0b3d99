"""Build the page that `--html` writes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from exactcheck.language.statement import Statement
from exactcheck.language.tree import Node, UserCall
from exactcheck.report import verification as report
from exactcheck.report.html.elements import Content, make_element
from exactcheck.report.html.figures import draw_figures
from exactcheck.report.html.mathml import render_application, render_formula, render_identifier
from exactcheck.report.layout import Line, Severity, get_severity, make_section
from exactcheck.report.statements import format_heading, format_metadata
from exactcheck.verifier.verification import Verification

_CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render_page(title: str, articles: Iterable[Element]) -> str:
    head = make_element(
        "head",
        make_element("meta", charset="utf-8"),
        make_element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        make_element("meta", http_equiv="Content-Security-Policy", content=_CONTENT_SECURITY_POLICY),
        make_element("title", title),
        make_element("style", Path(__file__).with_name("page.css").read_text(encoding="utf-8")),
    )
    page = make_element("html", head, make_element("body", articles), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def build_case_article(verification: Verification) -> Element:
    case = verification.case
    lines = [report.format_headline(verification), *([Line(case.title)] if case.title else [])]
    return build_article(lines, case.statement, [("The instance", verification)])


def build_article(
    lines: Sequence[Line], statement: Statement, instances: Sequence[tuple[str, Verification]]
) -> Element:
    """Combine a text report, whose first line is the title, the typeset statement, and instances."""
    return make_element(
        "article",
        make_element("h1", lines[0].text, class_=lines[0].severity),
        _build_paragraphs(lines[1:]),
        _build_statement_section(statement, with_formulas=len(instances) != 1),
        (_build_instance_section(caption, verification) for caption, verification in instances),
    )


def _build_paragraphs(lines: Iterable[Line]) -> Iterator[Element]:
    for text, indent, severity in lines:
        if severity == Severity.HEADING:
            yield make_element("h3", text)
        elif text:
            yield make_element("p", text, class_=severity, style=f"margin-left:{max(indent - 1, 0) * 1.5}em")


def _build_table(title: str, rows: Iterable[Sequence[Content]]) -> list[Element]:
    body = [
        make_element("tr", make_element("th", row[0]), (make_element("td", cell) for cell in row[1:]))
        for row in rows
    ]
    return [make_element("h3", title), make_element("table", body)] if body else []


def _build_formula(node: Node, name: Element | None = None) -> Element:
    return make_element("div", render_formula(node, name), class_="wide")


def _build_statement_section(statement: Statement, *, with_formulas: bool) -> Element:
    source = statement.source
    constants = {name: f"{x['type']}, by default {x['default']}" for name, x in source.constants.items()}
    variables = [
        (make_element("math", render_identifier(name)), make_element("code", type_text))
        for name, type_text in {**constants, **source.given}.items()
    ]
    roots = [*statement.lets.values(), *statement.hypotheses.values(), *statement.claims.values()]
    calls = [node for node in statement.iterate_reachable(roots) if isinstance(node, UserCall)]
    definitions = [
        _build_formula(x.body, render_application(x.name, map(render_identifier, x.parameters)))
        for x in {call.definition.name: call.definition for call in calls}.values()
    ]
    definitions += [_build_formula(node, render_identifier(name)) for name, node in statement.lets.items()]
    tables = (("If", statement.hypotheses), ("Then", statement.claims)) if with_formulas else ()
    return make_element(
        "section",
        make_element("h2", format_heading(statement) or "The statement"),
        _build_paragraphs(format_metadata(statement)),
        _build_table("For all", variables),
        [make_element("h3", "With"), definitions] if definitions else None,
        (_build_table(title, ((k, _build_formula(x)) for k, x in table.items())) for title, table in tables),
    )


def _build_instance_section(caption: str, verification: Verification) -> Element:
    return make_element(
        "section",
        make_element("h2", caption),
        _build_table("Hypotheses", map(_build_result_row, report.list_hypotheses(verification))),
        _build_table("Claims", map(_build_result_row, report.list_claims(verification))),
        draw_figures(verification),
        _build_table("Variables", report.format_instance(verification).items()),
        _build_paragraphs(make_section("Values", report.format_values(verification))),
        _build_paragraphs(make_section("Notes", map(Line, report.collect_notes(verification)))),
    )


def _build_result_row(result: report.FormulaResult) -> Sequence[Content]:
    name, formula, outcome, is_dropped = result
    status = outcome.status if outcome else "not reached"
    badge = make_element("div", f"dropped; {status}" if is_dropped else status, class_=get_severity(status))
    sentences = report.explain_outcome(formula, outcome) if outcome else []
    paragraphs = [make_element("p", text, class_=Severity.DETAIL) for text in sentences]
    return [name, badge], [_build_formula(formula), paragraphs]

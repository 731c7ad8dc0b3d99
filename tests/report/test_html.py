import re
from html.parser import HTMLParser
from xml.etree.ElementTree import tostring

import pytest

from exactcheck import catalogue
from exactcheck.formats.cases import read_case
from exactcheck.report.html.mathml import render_formula
from exactcheck.report.html.page import build_article, render_page
from exactcheck.report.layout import Line
from tests.support.statements import CASES, run_command


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


def render_case(capsys, case, directory):
    run_command(capsys, "verify", case, "--html", directory / "page.html")
    return Page((directory / "page.html").read_text(encoding="utf-8"))


def test_figure_4_has_its_graph_its_failing_state_and_its_iterates(capsys, tmp_path):
    page = render_case(capsys, CASES / "gordon_fig4.toml", tmp_path)
    classes = [attributes.get("class") for _, attributes in page.tags]
    assert [kind for kind in classes if kind and kind.startswith("state")] == [
        "state",
        "state marked",
        "state",
    ]
    curves = [attributes["points"].split() for tag, attributes in page.tags if tag == "polyline"]
    assert [len({point.split(",")[1] for point in curve}) for curve in curves] == [2, 17]
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)


def test_a_policy_of_the_instance_is_drawn_bold(capsys, tmp_path):
    (tmp_path / "case.toml").write_text(
        "statement.given = {M = 'mdp', pi = 'policy(M)'}\n"
        "instance = {pi = [1, 0], M = {P = [[[1, 0], [0, 1]], [[0, 1]]], r = [[0, 0], [0]]}}"
    )
    edges = [
        x["class"] for _, x in render_case(capsys, tmp_path / "case.toml", tmp_path).tags if "color" in x
    ]
    assert edges == ["edge", "edge chosen", "edge chosen"]


def test_omitted_models_actions_and_failures_are_marked(capsys, tmp_path):
    (tmp_path / "case.toml").write_text(
        "[statement]\n"
        "let.M = '[mdp([[[1] for a in range(8)]], [[k for a in range(8)]]) for k in range(6)]'\n"
        "claim.it = 'any(k > 10 for k in range(10))'"
    )
    text = render_case(capsys, tmp_path / "case.toml", tmp_path).text
    assert "Not drawn: M[4], M[5]." in text and "■ action 1, 7" in text
    assert text.count("at k = ") == 6 and "… and 4 more failing tests" in text


def test_users_text_stays_text(capsys, tmp_path):
    text = '</title><script>alert("x")</script>'
    (tmp_path / "case.toml").write_text(
        f"title = '{text}'\n[statement]\ntitle = '{text}'\nclaim.'{text}' = '''\"<b>\" == \"<b>\"'''"
    )
    page = render_case(capsys, tmp_path / "case.toml", tmp_path)
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    assert page.text.count(text) == 3


@pytest.mark.parametrize(
    ("expression", "typeset"),
    [
        ("1 - (gamma - 2)", "1−(γ−2)"),
        ("(1 + gamma) * 2 <= abs(-gamma)", "(1+γ)·2≤|−γ|"),
        ("(-gamma)^2", "(−γ)2"),
        ("(1 < 2 or 2 < 3) and all(k > 0 for k in [1])", "(1<2∨2<3)∧(∀k∈{1}:k>0)"),
        ("2 * sum(k + 1 for k in [1])", "2·(∑k∈{1}(k+1))"),
    ],
)
def test_brackets_keep_the_meaning(expression, typeset):
    statement = read_case({"statement": {"given": {"gamma": "real"}}}).statement
    assert (
        tostring(render_formula(statement.parse_expression(expression)), encoding="unicode", method="text")
        == typeset
    )


def test_the_whole_catalogue_typesets():
    statements = list(map(catalogue.load_statement, catalogue.list_ids()))
    text = render_page("catalogue", (build_article([Line("")], statement, []) for statement in statements))
    formulas = sum(len(statement.hypotheses) + len(statement.claims) for statement in statements)
    assert len(re.findall('<td><div class="wide"><math', text)) == formulas

import re

import pytest
from django.template import defaulttags, engines
from django.utils.safestring import mark_safe
from jinja2 import Environment, UndefinedError, nodes
from jinja2.visitor import NodeTransformer
from markupsafe import Markup, escape

from kernelindex.lib.web.query_strings import querystring
from kernelindex.views import server_error
from tests.support import every_state
from tests.support.needs import PROJECT

TEMPLATES = sorted(path for path in (PROJECT / "templates").rglob("*") if path.is_file())


def lines_with(pattern):
    return [
        f"{path.relative_to(PROJECT)}:{number}"
        for path in TEMPLATES
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if re.search(pattern, line)
    ]


def test_no_template_spells_out_a_path_of_the_site():
    assert len(TEMPLATES) > 50
    assert lines_with(r"""["'}]/(?:[a-z]|["'])""") == []


def test_no_template_has_a_line_over_120_columns():
    """The formatter joins and indents lines, but does not break long ones."""
    assert lines_with(".{121}") == []


def test_an_undefined_name_is_an_error():
    with pytest.raises(UndefinedError):
        engines["jinja2"].from_string("{% if misspelt %}{% endif %}").render()


class Lookups(NodeTransformer):
    """Rewrites templates so that each name, attribute and item in them notes that it was looked up."""

    def __init__(self):
        self.places, self.made = [], set()

    def of(self, tree, name):
        self.name = name
        return self.visit(tree)

    def visit(self, node):
        node = self.generic_visit(node)
        if not isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem) or node.ctx != "load":
            return node
        self.places.append(f"{self.name}:{node.lineno} {getattr(node, 'name', '')}{getattr(node, 'attr', '')}")
        number = nodes.Const(len(self.places) - 1)
        return nodes.Filter(node, "noted", [number], [], None, None, lineno=node.lineno)

    def note(self, value, number):
        self.made.add(number)
        return value

    def never_made(self):
        return [place for number, place in enumerate(self.places) if number not in self.made]


@pytest.fixture
def lookups(monkeypatch):
    jinja, lookups = engines["jinja2"].env, Lookups()
    parse = jinja._parse

    def parse_and_rewrite(source, name, filename):
        return lookups.of(parse(source, name, filename), name).set_environment(jinja)

    monkeypatch.setattr(jinja, "_parse", parse_and_rewrite)
    monkeypatch.setattr(jinja, "cache", {})
    monkeypatch.setitem(jinja.filters, "noted", lookups.note)
    for name in jinja.list_templates(["jinja"]):
        jinja.get_template(name)
    return lookups


@pytest.mark.any_database
def test_every_name_in_every_branch_of_every_template_is_defined(db, client, rf, lookups, tmp_path):
    """A branch that this does not reach needs its state in tests/support/every_state.py."""
    for path in ("/", "/runs", "/reruns", "/snapshots", "/sources/liger"):
        assert client.get(path).status_code == 200
    assert server_error(rf.get("/")).status_code == 500
    every_state.fill_site(tmp_path)
    for who, what, reply in every_state.visits(every_state.clients()):
        assert 'id="injected"' not in reply.text, (who, what)
        assert not re.search(r">\s*None\s*<|[\"/=]None\b|&lt;(?:a|span|code)\b|bound method", reply.text), (who, what)
    assert not lookups.never_made(), "\n".join(lookups.never_made())


@pytest.mark.parametrize(
    "value", ["plain µ", *"&<>\"'", "a\n<b>", Markup("<b>"), mark_safe("<b>"), 3, 0.5, None, ["<"]]
)
def test_a_value_is_printed_as_markupsafe_escapes_it(value):
    template = engines["jinja2"].env.from_string("{% macro inner() %}{{ value }}{% endmacro %}{{ value }}{{ inner() }}")
    assert template.render(value=value) == 2 * str(escape(value))


class NumberWithATag(int):
    def __str__(self):
        return "<b>"


class TextWithATag(str):
    def __str__(self):
        return "<b>"


@pytest.mark.parametrize("value", ["plain", "<b>", NumberWithATag(), TextWithATag("plain")], ids=repr)
@pytest.mark.parametrize(
    "source",
    [
        "{% set kept %}{{ value }}{% endset %}{{ kept + sign }}",
        "{% macro inner() %}{{ value }}{% endmacro %}{{ inner() + sign }}",
        "{% macro outer() %}{{ caller() + sign }}{% endmacro %}{% call outer() %}{{ value }}{% endcall %}",
        "{% filter trim %}{{ value }}{% endfilter %}{{ value|e + sign }}",
    ],
)
def test_blocks_and_subclasses_are_printed_as_a_plain_environment_prints_them(source, value):
    ours, plain = (each.from_string(source) for each in (engines["jinja2"].env, Environment(autoescape=True)))
    assert ours.render(value=value, sign="<") == plain.render(value=value, sign="<")


@pytest.mark.parametrize("query", ["", "cursor=x", "a=1&a=%26+%C2%B5&sort=b&c%3D="])
@pytest.mark.parametrize("changes", [{"cursor": None}, {"sort": "-a b", "page": 2}, {"a": ""}])
def test_a_changed_query_string_is_the_one_that_django_gives(rf, query, changes):
    request = rf.get(f"/runs?{query}")
    assert querystring(request, **changes) == defaulttags.querystring(None, request.GET, **changes)

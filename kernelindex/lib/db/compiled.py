"""A queryset as SQL, and its rows as models. This is the one use of Django's query compiler, which is not public."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, models

# Related models, by the position and the value of their primary key.
_Made = dict[tuple[int, Any], models.Model]


class Compiled(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    # From the database's rows to models, or to tuples for a `values_list`.
    make_rows: Callable[[list[Any]], list[Any]]


def compile_queryset(queryset: models.QuerySet[Any, Any]) -> Compiled:
    compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, parameters = compiler.as_sql()
    return Compiled(sql, parameters, _tuple_maker(compiler) if queryset.query.values_select else _model_maker(compiler))


def _tuple_maker(compiler: Any) -> Callable[[list[Any]], list[Any]]:
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    return lambda rows: list(map(tuple, compiler.apply_converters(rows, converters))) if converters else rows


def _model_maker(compiler: Any) -> Callable[[list[Any]], list[Any]]:
    """Makes models as a queryset does, with `select_related`, `defer` and annotations.

    Rows that name the same related row share its model, as they do after `prefetch_related`.
    """
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    build, annotations = _builder(compiler.klass_info, compiler.select), compiler.annotation_col_map.items()

    def make_models(rows: list[Any]) -> list[Any]:
        found = []
        made: _Made = {}
        for row in compiler.apply_converters(rows, converters) if converters else rows:
            instance = build(row, made)
            for name, position in annotations:
                setattr(instance, name, row[position])
            found.append(instance)
        return found

    return make_models


def _builder(info: dict[str, Any], select: list[Any]) -> Callable[[Sequence[Any], _Made], Any]:
    model, positions = info["model"], info["select_fields"]
    names = [select[position][0].target.attname for position in positions]
    start, end, key = positions[0], positions[-1] + 1, positions[names.index(model._meta.pk.attname)]
    relations = [(each["field"].cache_name, _builder(each, select)) for each in info.get("related_klass_infos", ())]
    is_related = "field" in info

    def build(row: Sequence[Any], made: _Made) -> Any:
        if row[key] is None:
            return None
        if is_related and (known := made.get((key, row[key]))) is not None:
            return known
        # As unpickling does, since a model's __init__ takes longer than the query.
        instance, state = model.__new__(model), models.base.ModelState()
        state.db, state.adding = DEFAULT_DB_ALIAS, False
        state.fields_cache = {name: related(row, made) for name, related in relations}
        instance.__dict__ = dict(zip(names, row[start:end], strict=True), _state=state)
        if is_related:
            made[key, row[key]] = instance
        return instance

    return build

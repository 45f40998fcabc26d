"""Jinja's sandbox, in which each loop, operator, call and filter answers to a meter."""

import functools
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from antiphon.agents.limiting import forecasts
from antiphon.agents.limiting.meter import Meter, current

# Filters that no template can spell.
_MADE, _WRITTEN, _TICK = " made", " written", " tick"
# These take the same time, however large the value.
_PICKING = {"length", "count", "first", "last", "default", "d", "get", "attr", "random"}
_DIVIDING = ("odd", "even", "divisibleby")


class _Instrumenting(NodeTransformer):
    """Meters what Jinja would compile to plain Python."""

    def generic_visit(self, node: nodes.Node, *arguments: Any, **options: Any) -> Any:
        super().generic_visit(node)
        match node:
            case nodes.For():
                node.body.insert(0, nodes.ExprStmt(_through(_TICK, nodes.Const(0))))
                node.test = node.test and _through(_TICK, node.test)
            case nodes.Output():
                fixed = sum(len(each.data) for each in node.nodes if isinstance(each, nodes.TemplateData))
                node.nodes = [
                    each if isinstance(each, nodes.TemplateData) else _through(_WRITTEN, each) for each in node.nodes
                ]
                return [nodes.ExprStmt(_through(_TICK, nodes.Const(0), nodes.Const(fixed))), node]
            case nodes.Concat():
                node.nodes = [_through(_WRITTEN, each) for each in node.nodes]
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load") | nodes.Getitem(arg=nodes.Slice()):
                return _through(_MADE, node)
            case nodes.Operand():
                node.expr = _through(_TICK, node.expr)
        return node


def _through(name: str, *given: nodes.Node) -> nodes.Filter:
    return nodes.Filter(given[0], name, list(given[1:]), [], None, None, lineno=given[0].lineno)


class _Generator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:  # noqa: N802
        node = _Instrumenting().visit(node)
        node.set_lineno(1).set_environment(self.environment)
        super().visit_Template(node, frame)


class _Namespace(Namespace):
    def __repr__(self) -> str:
        """Not its contents, which change after it has been measured."""
        return "<Namespace>"


class _Rehearsal(SandboxedFormatter):
    def format_field(self, value: Any, format_spec: str) -> Any:
        meter = current.get()
        meter.spend(meter.size(value) + sum(int(digits[:20]) for digits in re.findall(r"[^\D0]\d*", format_spec)))
        return super().format_field(value, format_spec)


class MeteredSandbox(ImmutableSandboxedEnvironment):
    """Render inside `metered()`."""

    code_generator_class = _Generator
    # Jinja works out constants as it compiles, except with these operators and with filters that take the context.
    intercepted_binops = frozenset(["+", "-", "*", "/", "//", "%", "**"])

    def __init__(self, functions: Mapping[str, Callable[..., Any]], **options: Any) -> None:
        """Each of `functions` is also a filter."""
        super().__init__(optimized=False, **options)  # The optimiser's time is cubic in a chain such as `a.b.c`.
        self.globals.update(functions, namespace=_Namespace, lipsum=_named("lipsum", self.globals["lipsum"]))
        self.filters = {name: _metered(name, each) for name, each in (self.filters | dict(functions)).items()}
        self.filters |= {_MADE: _made, _WRITTEN: _written, _TICK: _tick}
        self.tests = {name: _metered_test(name, each) for name, each in self.tests.items()}

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        meter = current.get()
        meter.expect(size := forecasts.of_operator(meter, operator, left, right))
        result = super().call_binop(context, operator, left, right)
        if isinstance(result, list | tuple):  # Measuring a list each time that it grows would be slow.
            meter.note(result, max(size, 0))
        return _made(context, result)

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        name, subject = str(getattr(function, "__name__", "")), getattr(function, "__self__", None)
        if name == "join" and arguments:  # The method has its subject and its argument the filter's other way round.
            arguments = (list(arguments[0]), *arguments[1:])
            _expect(name, arguments[0], [subject])
        elif name != "format":
            own = [each for key, each in options.items() if key not in ("_loop_vars", "_block_vars")]
            _expect(name, subject, [*arguments, *own])
        result = super().call(context, function, *arguments, **options)
        return result if name in _PICKING else _made(context, result)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        if not (real := super().wrap_str_format(value)):
            return None

        @functools.wraps(real)
        def rehearsed(*arguments: Any, **options: Any) -> str:
            by_name = arguments[0] if value.__name__ == "format_map" and arguments else options
            current.get().expect(len(_Rehearsal(self).vformat(value.__self__, arguments, by_name)))
            return real(*arguments, **options)

        return rehearsed


def _expect(name: str, subject: Any, arguments: list[Any]) -> None:
    meter = current.get()
    meter.expect(0 if name in _PICKING else forecasts.of_call(meter, name, subject, arguments))


def _named(name: str, function: Any) -> Callable[..., Any]:
    named = functools.partial(function)
    named.__name__ = name  # type: ignore[attr-defined]
    return named


def _metered(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @pass_context
    def run(context: Context, subject: Any, /, *arguments: Any, **options: Any) -> Any:
        if name in ("join", "sum") and isinstance(subject, Iterator):
            subject = list(subject)
        named = sorted(options, key=lambda key: key != "old")  # The forecast for `replace` goes by position.
        _expect(name, subject, [*arguments, *map(options.get, named)])
        result = context.call(function, subject, *arguments, **options)
        return result if name in _PICKING else _made(context, result)

    return run


def _metered_test(name: str, function: Any) -> Callable[..., Any]:
    @pass_context
    def run(context: Context, subject: Any, /, *arguments: Any, **options: Any) -> Any:
        if name in _DIVIDING and isinstance(subject, str | bytes):  # `%` would format it.
            raise TypeError(f"`{name}` needs a number")
        current.get().tick()
        return context.call(function, subject, *arguments, **options)

    return run


@pass_context
def _tick(_: Context, value: Any, written: int = 0) -> Any:
    current.get().spend(written)
    return value


@pass_context
def _written(_: Context, value: Any) -> Any:
    meter = current.get()
    meter.spend(meter.size(value))
    return value


@pass_context
def _made(_: Context, value: Any) -> Any:
    meter = current.get()
    if isinstance(value, Iterator) and not isinstance(value, LoopContext):
        return _one_by_one(meter, value)
    meter.expect(size := meter.size(value))
    meter.spend(min(size, sys.getsizeof(value)))
    return value


def _one_by_one(meter: Meter, values: Iterator[Any]) -> Iterator[Any]:
    so_far = 0
    for each in values:
        meter.spend(size := meter.size(each) + 1)
        meter.expect(so_far := so_far + size)
        yield each

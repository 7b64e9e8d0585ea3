"""Elementwise operators. On run-time Python numbers alone they give such a number, with Python's meaning."""

import builtins
from collections.abc import Callable
from functools import reduce
from typing import Any

from sylvite import _core
from sylvite._dtypes import bool_, float32
from sylvite._number import Number, weighted_sum
from sylvite._parameter import Parameter
from sylvite._trace import ACTIVE, current
from sylvite.ops._base import Operator, Value, as_float, is_number, primitive, promoted, value_of


def _elementwise(build: str | Callable[..., Value], at_least: type = int, terms: Any = None) -> Operator:
    @primitive
    def apply(*operands: Any) -> Any:
        are_numbers = builtins.all(map(is_number, operands)) and builtins.any(isinstance(x, Number) for x in operands)
        values = promoted(*operands, at_least=at_least, weak_float=None if are_numbers else float32)
        result = _core.map(build, values) if isinstance(build, str) else build(*values)
        if not are_numbers:
            return result
        return Number.of(result, terms(*operands) if terms and result.element == "int64" else None)

    return apply


def _product_terms(a: Any, b: Any) -> Any:
    return weighted_sum((a, b)) if isinstance(a, int) else weighted_sum((b, a)) if isinstance(b, int) else None


def _division(build: str | Callable[..., Value], at_least: type = int) -> Operator:
    divide = _elementwise(build, at_least)

    @primitive
    def apply(x: Any, y: Any) -> Any:
        if is_number(x) and is_number(y) and not current().eager:
            _core.check(value_of(y != 0), "division by zero")
        return divide(x, y)

    return apply


def _logical(function: str) -> Operator:
    def build(*values: Value) -> Value:
        if values[0].element != "bool":
            raise _core.Error(f"& | ^ ~ and the logical operators take bools, not {values[0].type()}; compare first")
        return _core.map(function, list(values))

    return _elementwise(build, bool)


add = _elementwise("add", terms=lambda a, b: weighted_sum((1, a), (1, b)))
sub = _elementwise("subtract", terms=lambda a, b: weighted_sum((1, a), (-1, b)))
mul = _elementwise("multiply", terms=_product_terms)
neg = _elementwise("negate", terms=lambda a: weighted_sum((-1, a)))
div, floor_div, floor_mod = _division("divide", float), _division(_core.floor_divide), _division(_core.floor_remainder)
_power = _elementwise(_core.pow)
abs, sign = _elementwise("abs"), _elementwise(_core.sign)
maximum, minimum = _elementwise("maximum", bool), _elementwise("minimum", bool)
equal, less, less_equal = _elementwise("equal", bool), _elementwise("less"), _elementwise("less_equal")
logical_and, logical_or, logical_not = _logical("and"), _logical("or"), _logical("not")
sqrt, exp, log, tanh, erf = (_elementwise(name, float) for name in ("sqrt", "exp", "log", "tanh", "erf"))
sin, cos = _elementwise("sin", float), _elementwise("cos", float)
tan, asin, acos, atan = (_elementwise(each, float) for each in (_core.tan, _core.asin, _core.acos, _core.atan))
sinh, cosh, log1p, expm1 = (_elementwise(each, float) for each in (_core.sinh, _core.cosh, _core.log1p, _core.expm1))
asinh, acosh, atanh = (_elementwise(each, float) for each in (_core.asinh, _core.acosh, _core.atanh))
square = _elementwise(lambda x: x * x)
floor = _elementwise(lambda x: _core.map("floor", [x]) if "float" in x.element else x)
ceil = _elementwise(lambda x: _core.ceil(x) if "float" in x.element else x)
round = _elementwise(lambda x: _core.map("round", [x]) if "float" in x.element else x)


def pow(x: Any, y: Any) -> Any:
    """A Python int to a negative power is a float."""
    if is_number(x) and type(y) is int and y < 0:
        return _power(x, float(y))
    result = _power(x, y)
    if isinstance(result, Number) and isinstance(y, Number) and result.python_type is int:
        _core.check(value_of(y >= 0), "an int to a negative power is a float; write float(base) ** power")
    return result


def greater(x: Any, y: Any) -> Any:
    return less(y, x)


def greater_equal(x: Any, y: Any) -> Any:
    return less_equal(y, x)


def not_equal(x: Any, y: Any) -> Any:
    return logical_not(equal(x, y))


def logical_xor(x: Any, y: Any) -> Any:
    return not_equal(logical_not(x), logical_not(y))


def isnan(x: Any) -> Any:
    return not_equal(x, x)


def isfinite(x: Any) -> Any:
    return less(abs(x), float("inf"))


def reciprocal(x: Any) -> Any:
    return div(1, x)


def rsqrt(x: Any) -> Any:
    return div(1, sqrt(x))


def addn(tensors: Any) -> Any:
    if not isinstance(tensors, tuple | list) or not tensors:
        raise _core.Error("AddN takes a list or a tuple of tensors")
    return identity(reduce(add, tensors))


def clip(x: Any, min: Any = None, max: Any = None) -> Any:
    raised = x if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)


@primitive
def identity(x: Any) -> Any:
    """Of a parameter, a snapshot."""
    return x if isinstance(x, Number) else value_of(x)


@primitive
def cast(x: Any, dtype: Any) -> Value:
    return value_of(x, dtype)


@primitive
def select(condition: Any, x: Any, y: Any) -> Value:
    return _core.map("select", [value_of(condition, bool_), *promoted(x, y, weak_float=float32)])


def masked_fill(x: Any, mask: Any, value: Any) -> Any:
    return select(mask, cast(value, x.dtype), x)


@primitive
def _fitted(parameter: Parameter, value: Any) -> Value:
    given = value_of(value, parameter.dtype)
    if builtins.all(size == 1 for size in given.sizes()):
        given = _core.reshape(given, [])
    elif given.sizes() != list(parameter.shape):
        raise _core.Error(f"{parameter!r} cannot take {given.type()}; Assign keeps a parameter's shape")
    return _core.broadcast_like(given, parameter._type())


def assign(parameter: Parameter, value: Any) -> Any:
    """Casts the value to the parameter's type, stores it, and gives a snapshot."""
    if not isinstance(parameter, Parameter):
        raise _core.Error(f"only a Parameter can be assigned, not a {type(parameter).__name__}")
    result = _fitted(parameter, value)
    if ACTIVE.get() is None:
        parameter._hold(result._contents().copy())
    else:
        current().write(parameter, result._graph_value())
    return result


def assign_add(parameter: Parameter, value: Any) -> Any:
    return assign(parameter, add(parameter, value))


def assign_sub(parameter: Parameter, value: Any) -> Any:
    return assign(parameter, sub(parameter, value))


def depend(value: Any, effect: Any) -> Any:
    """Effects keep program order anyway, so this is `value`."""
    return value


def _activation(build: Callable[..., Value], *settings: float) -> Operator:
    return primitive(lambda x: build(as_float(x), *settings))


relu = primitive(lambda x: _core.relu(value_of(x)))
sigmoid, softplus, softsign = _activation(_core.sigmoid), _activation(_core.softplus), _activation(_core.softsign)
hardsigmoid, hardswish = _activation(_core.hard_sigmoid, 1 / 6, 0.5), _activation(_core.hard_swish)


def relu6(x: Any) -> Any:
    return clip(x, 0, 6)


def silu(x: Any) -> Any:
    return mul(x, sigmoid(x))


@primitive
def leaky_relu(x: Any, alpha: Any = 0.2) -> Value:
    value = as_float(x)
    return _core.leaky_relu(value, value_of(alpha, value.element))


@primitive
def elu(x: Any, alpha: float = 1.0) -> Value:
    return _core.elu(as_float(x), float(alpha))


@primitive
def gelu(x: Any, approximate: str = "none") -> Value:
    if approximate not in ("none", "tanh"):
        raise _core.Error(f'approximate is "none" or "tanh", not {approximate!r}')
    return (_core.gelu if approximate == "none" else _core.gelu_tanh)(as_float(x))

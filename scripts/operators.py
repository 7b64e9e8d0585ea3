"""Prints docs/operators.md, from the tables of the installed Sylvite."""

from sylvite import _core

names = _core.supported_operators()
print(f"""# ONNX operators

<!-- scripts/operators.py writes this page. -->

These {len(names)} operators take all their versions, attributes and types, but for the limits below.
[ONNX](onnx.md) has what applies to all of them.

| Operator | Limits |
|---|---|""")
for name in sorted(names, key=lambda name: ("." in name, name)):
    print(f"| `{name}` | {_core.limits_of(name)} |")

import functools
import inspect

import pytest

import earwise

PUBLIC = [(module, name) for module in (earwise, earwise.brain) for name in module.__all__]
METHODS = (classmethod, property, functools.cached_property, type(lambda: None))


@pytest.mark.parametrize(("module", "name"), PUBLIC, ids=[name for _, name in PUBLIC])
def test_every_public_name_and_method_is_described(module, name):
    found = getattr(module, name)
    assert found.__doc__
    if inspect.isclass(found):
        members = inspect.getmembers_static(found, lambda member: isinstance(member, METHODS))
        assert [n for n, member in members if not (n.startswith("_") or member.__doc__)] == []

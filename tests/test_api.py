import pytest

import earwise


@pytest.mark.parametrize("module", [earwise, earwise.brain])
def test_every_public_name_exists_and_is_described(module):
    assert {"listen", "rsa"} & set(module.__all__)
    assert [name for name in module.__all__ if not getattr(module, name).__doc__] == []

import pytest

pytest.register_assert_rewrite("tests.compatibility.client", "tests.compatibility.script")

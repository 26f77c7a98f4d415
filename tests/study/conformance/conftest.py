import pytest

pytest.register_assert_rewrite("tests.study.conformance.suite")

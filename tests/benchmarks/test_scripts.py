import importlib
import pkgutil

import pytest

import benchmarks


@pytest.mark.parametrize("name", [one.name for one in pkgutil.iter_modules(benchmarks.__path__)])
def test_a_benchmark_finds_all_that_it_imports_and_says_what_it_does(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__

import gc
import os

import pytest
from hypothesis import settings

from harness.matches.executor import Executor
from harness.models.providers import PROVIDERS
from harness.workspace.folder import Workspace
from tests.scripts import write_brief

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the libraries
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch):
    for name in os.environ.copy():
        if name.startswith(tuple(f"{each.upper()}_" for each in PROVIDERS)) or name in (
            "HARNESS_MODEL",
            "HARNESS_WORKSPACE",
        ):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def executor():
    with Executor(workers=2) as shared:
        yield shared


@pytest.fixture
def workspace(tmp_path):
    with Workspace.open(tmp_path) as opened:
        yield opened


@pytest.fixture
def brief(tmp_path):
    return write_brief(tmp_path)

import os

import pytest

from tests.models.wire import SERVERS


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(params=SERVERS)
def serve(request):
    """Each fake provider's class in turn."""
    return SERVERS[request.param]

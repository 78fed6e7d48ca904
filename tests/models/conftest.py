import pytest

from tests.models.wire import SERVERS


@pytest.fixture(params=SERVERS)
def serve(request):
    """Each fake provider's class in turn."""
    return SERVERS[request.param]

import shutil

import pytest

from tests.released.data import RELEASE


@pytest.fixture
def folder(tmp_path):
    """A copy of the released workspace, which today's code has not opened yet."""
    shutil.unpack_archive(RELEASE / "workspace.zip", tmp_path / "copy")
    return tmp_path / "copy"

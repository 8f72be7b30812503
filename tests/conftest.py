import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUMANSCOPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("COLUMNS", "160")
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "HUMANSCOPE_API_KEY"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def data():
    """Public data with human labels, which is not part of the repository."""
    folder = os.environ.get("HUMANSCOPE_TEST_DATA")
    if not folder:
        pytest.skip("HUMANSCOPE_TEST_DATA is not set")
    return Path(folder)

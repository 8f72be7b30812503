import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from humanscope.cli.main import main
from support.files import choice_rows, write_table
from support.server import Scripted

os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUMANSCOPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("COLUMNS", "160")
        patch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path_factory.mktemp("datasets"))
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


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and checks its exit status."""

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted


@pytest.fixture
def build(cli, tmp_path):
    """Builds a corpus from rows."""

    def corpus(rows, *options, name="corpus"):
        cli("build", "table", write_table(tmp_path / f"{name}-source", rows), "--out", tmp_path / name, *options)
        return tmp_path / name

    return corpus


@pytest.fixture
def corpus(build):
    return build(choice_rows())

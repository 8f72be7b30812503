import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from humanscope.cli.main import main
from humanscope.models.providers import PROVIDERS
from humanscope.models.sentence_encoder import load_encoder
from humanscope.plugins import registry, user_code
from humanscope.storage.files import cache_folder
from support.browser import browsing
from support.files import choice_rows, write_table
from support.hub import TOKEN, Hub
from support.judging import number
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
        variables = (name for each in PROVIDERS.values() for name in (each.key_variable, each.address_variable) if name)
        for name in ("HUMANSCOPE_API_KEY", *variables):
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


@pytest.fixture(autouse=True)
def probe_cache(private_environment):
    """It is emptied after each test. A later server may get the same port, and would inherit this judge's results."""
    folder = cache_folder() / "probes"
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as stand_in:
        template = stand_in.url + "/{repo_id}/resolve/{revision}/{filename}"
        changes = {"ENDPOINT": stand_in.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_DISABLE_XET": True}
        for name, value in (changes | {"HF_HUB_CACHE": str(tmp_path / "hub")}).items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", stand_in.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield stand_in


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


@pytest.fixture(scope="session", autouse=True)
def sentence_encoder():
    """It is fetched before any test puts a stand-in in the place of the Hub."""
    return load_encoder()


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    return program


@pytest.fixture
def tab(chromium):
    """Opens addresses in headless Chromium. Each page notes its errors and its requests."""
    with browsing(chromium) as opener:
        yield opener


@pytest.fixture
def audit(cli, server, tmp_path):
    """Runs a script, which maps a question's number to a reply, on a corpus."""

    def run(name, corpus, script, *options, status=0):
        server.script = lambda call: script(number(call))
        cli("run", "--model", server.model, "--dataset", corpus, "--out", tmp_path / name, *options, status=status)
        return tmp_path / name

    return run


@pytest.fixture(autouse=True)
def plugins():
    """What one test registers is gone in the next. `forget` stands for a process that has no plug-in."""

    def forget():
        user_code._loaded_files.clear()
        for kind in registry._registries:
            kind._plugged_in.clear()

    yield SimpleNamespace(forget=forget)
    forget()


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.slow)

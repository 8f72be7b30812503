"""A metric module as the Space that `evaluate.load("OWNER/NAME")` reads."""

from pathlib import Path

import yaml

from humanscope import __version__, metric_path
from humanscope.cards.templating import render
from humanscope.core.errors import InputError
from humanscope.dataset_scripts.publishing.upload import Upload


def metric_upload(name: str, repo_id: str) -> Upload:
    """The script is thin: whoever loads it needs humanscope installed, and gets that version's arithmetic."""
    folder, script = Path(metric_path(name)), f"{repo_id.rpartition('/')[2]}.py"
    if script.count(".") > 1:
        raise InputError("`evaluate` cannot import a module whose name has a dot. Choose another name.")
    _, header, body = (folder / "README.md").read_text("utf-8").split("---\n", 2)
    needs = (
        f'Load it with `evaluate.load("{repo_id}")`. It needs the humanscope package, version {__version__} or later, '
        "installed from its repository."
    )
    settings = yaml.safe_load(header) | {"sdk": "static", "app_file": "index.html"}
    card = f"---\n{yaml.safe_dump(settings, sort_keys=False)}---\n{needs}\n\n{body}"
    page = render("metric.html", title=settings["title"], text=f"{needs}\n\n{body}")
    files: dict[str, Path | bytes] = {
        script: folder / f"{name}.py",
        "README.md": card.encode(),
        "index.html": page.encode(),
    }
    return Upload(repo_id, "space", files, script)

"""Uploads a set of files as one commit, so that readers never see half of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError

from humanscope.core.errors import IncompleteError, InputError, brief
from humanscope.core.hub import hub_errors, is_repo_id

_MADE_BY_THE_HUB = (".gitattributes", "README.md", "index.html", "style.css")


@dataclass(frozen=True)
class Upload:
    repo_id: str
    repo_type: str
    files: Mapping[str, Path | bytes]
    signature: str
    """A file that marks a repository as an earlier upload of this kind."""
    replaces: tuple[str, ...] = ()
    """Patterns of files that an earlier upload may have left."""

    def __post_init__(self) -> None:
        check_repo_id(self.repo_id)

    @property
    def sizes(self) -> dict[str, int]:
        return {
            name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in self.files.items()
        }


def check_repo_id(repo_id: str) -> None:
    if not is_repo_id(repo_id):
        raise InputError(f"{repo_id!r} is not a Hub id of the form OWNER/NAME.")


def send(upload: Upload, *, public: bool) -> str:
    """Gives the repository's address. Repeating it sends only what the Hub does not have yet."""
    api, repo_id, kind = HfApi(), upload.repo_id, upload.repo_type
    with writing_to(repo_id):
        sdk = "static" if kind == "space" else None
        address = api.create_repo(repo_id, repo_type=kind, private=True, exist_ok=True, space_sdk=sdk)
        existing = api.list_repo_files(repo_id, repo_type=kind)
        if upload.signature not in existing and (others := sorted(set(existing) - set(_MADE_BY_THE_HUB))):
            raise InputError(f"{repo_id} already holds something else, such as {others[0]}. Choose another name.")
        private = api.repo_info(repo_id, repo_type=kind).private
        if not private and not public:
            raise InputError(f"{repo_id} exists and is public. Pass --public to publish there.")
        stale = [
            name for name in existing if name not in upload.files and any(fnmatch(name, p) for p in upload.replaces)
        ]
        additions = [CommitOperationAdd(name, file) for name, file in upload.files.items()]
        operations: list[CommitOperation] = [*map(CommitOperationDelete, stale), *additions]
        api.create_commit(repo_id, operations, repo_type=kind, commit_message="Publish with humanscope")
        if public and private:
            api.update_repo_settings(repo_id, repo_type=kind, private=False)
    return str(address)


@contextmanager
def writing_to(repo_id: str) -> Iterator[None]:
    again = "Nothing half-done is visible; repeat the command to go on."
    try:
        with hub_errors(repo_id):
            try:
                yield
            except HfHubHTTPError as error:
                if error.response.status_code in (401, 403, 404):
                    raise InputError(
                        f"the Hub does not let you write to {repo_id} ({error.response.status_code}). Check the name, "
                        "and log in with `hf auth login` or set HF_TOKEN to a token that may write."
                    ) from error
                if error.response.status_code == 400:
                    raise InputError(f"the Hub refused {repo_id}: {brief(error)}") from error
                raise
    except IncompleteError as error:
        raise IncompleteError(f"{error} {again}") from error
    except (RuntimeError, ConnectionError, TimeoutError, KeyboardInterrupt) as error:
        # The transfer libraries report a broken upload in these ways.
        raise IncompleteError(f"the upload to {repo_id} stopped: {brief(error)}. {again}") from error

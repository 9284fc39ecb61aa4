"""Creating a project's directory, migrating it, and refusing one that cannot safely be used."""

from pathlib import Path

from dtvet.io.access import require_access
from dtvet.storage import database, history, migrations, store
from dtvet.storage.database import CorruptFileError, ProjectError


def prepare(path: str | Path, read_only: bool = False) -> Path:
    """Check and migrate a project's files, create missing ones, and return its absolute path.

    With `read_only`, outdated files are migrated in temporary copies.
    """
    directory = Path(path).resolve()
    labels_path, results_path = directory / history.FILE, directory / store.FILE
    has_results = database.read_format(results_path) > 0
    has_labels = history.check(labels_path, may_be_absent=not has_results) > 0
    try:
        migrations.migrate_project(directory, read_only)
    except CorruptFileError as error:
        raise history.add_backup_advice(error) from error
    if not has_labels:
        require_access(path)
        if directory.is_file():
            raise ProjectError(f"{path}: a project is a directory, and this is a file")
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ProjectError(f"{path}: the project cannot be made ({error.strerror})") from error
        history.create(labels_path)
    if not has_results:
        store.make(results_path)
    return directory

"""What a project remembers between runs: its settings, its tables and its model."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from shutil import copyfile
from typing import Any

from dtvet.errors import DtvetError
from dtvet.io.atomic import atomic_path
from dtvet.paths import resource
from dtvet.settings import Settings
from dtvet.storage import codec, database, store
from dtvet.storage.schemas import config_v2
from dtvet.storage.schemas.config_conversion import dump_settings, load_settings
lazy from dtvet.classify.models import Models, load_models, save_models
lazy from dtvet.io.ephemerides import read_ephemerides
lazy from dtvet.io.stars import read_neighbours, read_stars

TABLES = "tables"
MODELS = "models"


@dataclass(frozen=True)
class Config:
    """Tables are absolute paths. The project keeps a copy of each, for when the original goes."""

    settings: Settings = field(default_factory=Settings)
    stars: str | None = None
    ephemerides: tuple[str, ...] = ()
    catalogues: tuple[str, ...] = ()
    neighbours: str | None = None
    #: The name of a file in the project's `models` folder; None is the shipped model.
    model: str | None = None
    #: The models that retraining has replaced, oldest first.
    earlier_models: tuple[str | None, ...] = ()
    #: Whether it came from a pack, which holds too little of its batch to compare stars again.
    packed: bool = False
    #: The default vetter of a project that was unpacked from an assigned pack.
    assigned_vetter: str | None = None

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(
            filter(None, (self.stars, *self.ephemerides, *self.catalogues, self.neighbours))
        )


def load(directory: Path) -> Config:
    with database.reading(directory / store.FILE) as db:
        return _read_config(db)


def save(directory: Path, **changes: Any) -> None:
    with database.writing(directory / store.FILE) as db:
        store.set_meta(db, "config", serialize(replace(_read_config(db), **changes)))


def _read_config(db: database.Connection) -> Config:
    text = store.get_meta(db, "config")
    return Config() if text is None else parse(text)


def parse(text: str) -> Config:
    """The inverse of `serialize`. Raises SchemaError if `text` is not a valid configuration."""
    with codec.translate_decode_errors("the settings"):
        stored = config_v2.decode_json(text, config_v2.Config)
        return Config(
            settings=load_settings(stored.settings),
            stars=stored.stars,
            ephemerides=stored.ephemerides,
            catalogues=stored.catalogues,
            neighbours=stored.neighbours,
            model=stored.model,
            earlier_models=stored.earlier_models,
            packed=stored.packed,
            assigned_vetter=stored.assigned_vetter,
        )


def serialize(config: Config) -> str:
    stored = config_v2.Config(
        settings=dump_settings(config.settings),
        stars=config.stars,
        ephemerides=config.ephemerides,
        catalogues=config.catalogues,
        neighbours=config.neighbours,
        model=config.model,
        earlier_models=config.earlier_models,
        packed=config.packed,
        assigned_vetter=config.assigned_vetter,
    )
    return config_v2.encode_json(stored)


def update(folder: Path, **changes: Any) -> None:
    """Read every table or model that is named, and remember the changes only if all are good."""
    for name in changes.keys() & {"stars", "ephemerides", "catalogues", "neighbours"}:
        is_list = name in ("ephemerides", "catalogues")
        given = changes[name] if is_list else [changes[name]]
        paths = list(dict.fromkeys(str(Path(path).resolve()) for path in given or () if path))
        for path in paths:
            _reader(name)(path)
            table(folder, path)
        changes[name] = tuple(paths) if is_list else next(iter(paths), None)
    if changes.get("model") is not None:
        changes["model"] = keep_models(folder, load_models(changes["model"]))
    if "model" in changes:
        changes["earlier_models"] = ()
    if changes:
        save(folder, **changes)


def _reader(name: str) -> Callable[[str], object]:
    readers: dict[str, Callable[[str], object]] = {
        "stars": read_stars,
        "neighbours": read_neighbours,
    }
    return readers.get(name, read_ephemerides)


def copy_of(folder: Path, path: str) -> Path:
    """Where the project keeps a table."""
    return folder / TABLES / f"{codec.digest(path)}-{Path(path).name[-100:]}"


def table(folder: Path, path: str) -> Path:
    """The file to read for a remembered table: the original, or else the project's copy."""
    original, copy = Path(path), copy_of(folder, path)
    if not original.is_file():
        return copy if copy.is_file() else original
    if checksum(copy) != checksum(original):
        with suppress(DtvetError), atomic_path(copy) as partial:
            copyfile(original, partial)
    return original


def checksum(path: Path) -> int | None:
    """None if the file cannot be read: whatever needs its content will say why."""
    total = 0
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total = zlib.crc32(block, total)
    except OSError:
        return None
    return total


def keep_models(folder: Path, models: Models) -> str:
    """Save models in the project, under a name that changes with their content."""
    name = f"{models.digest}.npz"
    (folder / MODELS).mkdir(exist_ok=True)
    save_models(models, folder / MODELS / name)
    return name


def model_path(folder: Path, name: str | None) -> Path | None:
    return None if name is None else folder / MODELS / Path(name).name


def model_digest(name: str | None) -> str:
    return name or f"shipped {checksum(resource('models.npz'))}"


@lru_cache(2)
def models_at(path: Path | None) -> Models:
    return load_models(path)

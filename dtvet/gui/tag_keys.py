"""The tag that each tag key toggles. It is a user's preference, the same in every project."""

from dtvet.gui import preferences

TAG_KEY_COUNT = 9
_MAX_SHOWN_LENGTH = 20


def load_tag_keys() -> list[str]:
    """Return the tag of each key, with an empty string for an unassigned key."""
    stored = preferences.recall("tag_keys")
    tags = [tag if isinstance(tag, str) else "" for tag in stored] if type(stored) is list else []
    return (tags + [""] * TAG_KEY_COUNT)[:TAG_KEY_COUNT]


def shorten_tag(tag: str) -> str:
    return tag if len(tag) <= _MAX_SHOWN_LENGTH else f"{tag[: _MAX_SHOWN_LENGTH - 1]}…"


def save_tag_key(tag: str, index: int | None) -> None:
    """Give `tag` the key at `index`, or no key for None. Other tags never shift."""
    tags = ["" if other == tag else other for other in load_tag_keys()]
    if index is not None:
        tags[index] = tag
    preferences.remember("tag_keys", tags)

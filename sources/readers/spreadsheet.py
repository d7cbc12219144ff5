"""An older address of `sources.kit.tables`."""

from functools import partial

from sources.kit import files, reader
from sources.kit.tables.cells import *  # noqa: F403
from sources.kit.tables.parsing import MAX_COLUMNS, MAX_TABLE_CHARACTERS, parse_sheet, read_sheet  # noqa: F401
from sources.kit.tables.sheet import *  # noqa: F403

BadCell = reader.BadResult
MAX_CHARACTERS = MAX_TABLE_CHARACTERS
read_text = partial(files.read_text, limit=MAX_CHARACTERS, may_be_empty=True)

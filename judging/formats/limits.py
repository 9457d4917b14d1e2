"""How much a file may hold. Each limit is far above real use, and docs/formats.md states them all."""

MB = 1024**2

FILE_BYTES = 8192 * MB  # as given, and again once decompressed
FILES = 200
ROWS = 2_000_000
COLUMNS = 1_000
LINES = 2 * ROWS  # empty ones included
ROW_VALUES = 1_000_000  # in JSON, where each takes far more memory than its spelling
ROW_CHARACTERS = 16_000_000
CELL_CHARACTERS = 4_000_000
NAME_CHARACTERS = 500  # an id, a model, a category or a column's name
NESTING = 32
EXPANSION = 500  # times the compressed size
FREE_EXPANSION_BYTES = 64 * MB  # up to here, any ratio will do
WORKBOOK_BYTES = 1024 * MB
WORKBOOK_PART_BYTES = 128 * MB  # any part but a sheet is held in memory whole
SAMPLE_BYTES = 256 * MB  # one sample of an Inspect .eval file, which is held in memory whole
JOINED_MODELS = 50  # answers to one prompt
MODELS = 1_000
JUDGES = 20  # whose judgments come with an upload
VOTES = 500  # that one file gives one item
CATEGORIES = 1_000  # those that the pages list; items may have more


def expanded_bytes(compressed: int) -> int:
    """The most that a compressed file of this size may unpack to."""
    return min(FILE_BYTES, max(FREE_EXPANSION_BYTES, compressed * EXPANSION))

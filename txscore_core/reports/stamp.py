"""Says on a page when it was made and from what. The stored page has neither, so that it can be reused."""

import html
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from txscore_core.errors import printable

PLACEHOLDER = "<!-- stamp -->"  # Users' text is escaped, so it cannot contain this.
NAMED_PATHS = 3  # The last ones, which are the targets and the models.


def stamped(files: Mapping[str, bytes | str], inputs: Sequence[Path | None]) -> dict[str, bytes]:
    paths = [str(path.absolute()) for path in inputs if path]
    if len(many := paths[:-NAMED_PATHS]) > NAMED_PATHS:
        paths[:-NAMED_PATHS] = [f"{len(many):,} files in {os.path.commonpath(many)}"]
    stamp = html.escape(printable(f"Made {datetime.now().astimezone():%Y-%m-%d %H:%M %Z} from {', '.join(paths)}"))
    encoded = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    pages = (name for name in encoded if name.endswith(".html"))
    return encoded | {name: encoded[name].replace(PLACEHOLDER.encode(), stamp.encode()) for name in pages}

"""Says on a page when it was made and from what. The stored page has neither, so that it can be reused."""

import html
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from txscore_core.errors import printable

PLACEHOLDER = "<!-- stamp -->"  # Users' text is escaped, so it cannot contain this.
NAMED_STATEMENTS = 3  # So few are whole batches. More may be a file for each client, whose name is their id.


def stamped(files: Mapping[str, bytes | str], statements: Sequence[Path], *others: Path | None) -> dict[str, bytes]:
    paths = [str(path.absolute()) for path in statements]
    if len(paths) > NAMED_STATEMENTS:
        paths = [f"{len(paths):,} files in {os.path.commonpath(paths)}"]
    paths += [str(path.absolute()) for path in others if path]
    stamp = html.escape(printable(f"Made {datetime.now().astimezone():%Y-%m-%d %H:%M %Z} from {', '.join(paths)}"))
    encoded = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    pages = (name for name in encoded if name.endswith(".html"))
    return encoded | {name: encoded[name].replace(PLACEHOLDER.encode(), stamp.encode()) for name in pages}

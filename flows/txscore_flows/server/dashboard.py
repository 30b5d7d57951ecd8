"""Our additions to Prefect's dashboard: a script for its pages, and the routes that the script calls."""

from pathlib import Path
from typing import Any
from uuid import UUID

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from txscore_flows.runs import RunPage

SCRIPT = Path(__file__).with_name("dashboard.js")

runs = APIRouter(prefix="/txscore/runs")


def extend(app: Any, ui_folder: Path) -> None:
    """`ui_folder` holds our own copy of the dashboard's files. Prefect guards all of `api_app` with the secret."""
    app.api_app.include_router(runs)
    for index in ui_folder.glob("*/index.html"):
        index.with_name(SCRIPT.name).write_bytes(SCRIPT.read_bytes())
        tag = f'<script src="/{index.parent.name}/{SCRIPT.name}"></script>'
        index.write_text(index.read_text().replace(tag, "").replace("</head>", f"{tag}</head>"))


@runs.get("/{run}")
def page(run: UUID) -> RunPage | None:
    return RunPage.read(run)


@runs.get("/{run}/{number}")
def output(run: UUID, number: int) -> FileResponse:
    files = dict(enumerate(found.files if (found := RunPage.read(run)) else ()))
    if number not in files or not Path(files[number]).is_file():
        raise HTTPException(404, "The file has been moved or deleted.")
    return FileResponse(files[number])

"""files -> one client's ledger -> their score and figures -> a page, or JSON."""

import json
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.errors import private
from txscore_core.model.pipeline import APPLICANT_FILE, explain_client
from txscore_core.outputs import Output
from txscore_core.reports.stamp import stamped
from txscore_core.settings import Settings
from txscore_flows.applicants import attention_for, read_applicants
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import (
    ABSOLUTE,
    DEFAULTS,
    PRIVATE,
    Applications,
    Dated,
    ModelFolder,
    Overwrite,
    Paths,
    output_path,
)
from txscore_flows.run import running

Client = Annotated[str, PRIVATE, Field(description="The id of the client whose latest application to show.")]
OutPage = Annotated[Path, ABSOLUTE, PRIVATE, Field(description="The .html page or the .json file to write.")]


@flow("input", "reasons", "policy")
def explain(
    paths: Paths,
    model: ModelFolder,
    out: OutPage,
    client: Client,
    applications: Applications = None,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Write one applicant's page: the decision and its reasons, income, commitments, balances and risk events."""
    output = Output(output_path(out, dated, table=True), overwrite=overwrite, suffixes=(".html", ".json"))
    output.check([*paths, model, applications])
    with running(settings, stages=1, reading=paths) as run:
        inputs = read_applicants(run, model, paths, applications, out, settings)
        text = explain_client(run, inputs, client.strip()).result().text(APPLICANT_FILE)
    figures = json.loads(text)
    if output.path.suffix.lower() == ".html":
        from txscore_core.reports.applicant import render_applicant

        folder = Path(os.path.commonpath(paths))  # The files may be other clients' too.
        text = stamped({"page.html": render_applicant(figures)}, [folder], applications)["page.html"].decode()
    output.write_file(text)
    found = ", ".join(
        filter(
            None, [figures.get("decision"), figures["pd"] and f"PD {figures['pd']:.1%}", f"status {figures['status']}"]
        )
    )
    lines = [private(f"Client {client}: {found}."), f"Applicant: {private(output.path)}"]
    return Outcome(output.path, lines, attention_for([figures["status"]], unreadable=figures["status"] == "unreadable"))

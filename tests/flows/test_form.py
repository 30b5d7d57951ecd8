import json

import jsonschema
import pytest

import txscore_flows
from txscore_core.errors import InputError, Origin, worded
from txscore_core.settings import Settings
from txscore_flows.form import as_meant


@pytest.mark.parametrize("name", txscore_flows.FLOWS)
def test_no_form_offers_none_or_the_operators_settings(name):
    schema = getattr(txscore_flows, name).parameters.model_dump()
    assert "null" not in json.dumps(schema["properties"])
    assert not {"compute", "cache"} & schema["properties"]["settings"]["properties"].keys()


def untouched(field):
    """What the form sends for a field that nobody has changed."""
    if "properties" not in field:
        return field.get("default")
    return {name: value for name, inner in field["properties"].items() if (value := untouched(inner)) is not None}


@pytest.mark.parametrize("name", txscore_flows.FLOWS)
def test_a_form_accepts_its_own_defaults_and_they_change_nothing(name):
    flow = getattr(txscore_flows, name)
    sent = untouched(schema := flow.parameters.model_dump_for_openapi())
    jsonschema.validate(sent, {"properties": schema["properties"]})
    assert Settings(**as_meant(flow, sent)["settings"]).model_dump() == Settings().model_dump()


def test_the_train_form_has_no_study_or_monitoring_settings():
    sections = txscore_flows.train.parameters.properties["settings"]["properties"]
    assert {"input", "model"} <= sections.keys() and not {"study", "monitor"} & sections.keys()
    assert sections["input"]["properties"]["columns"]["properties"]["date"]["description"].startswith("The day")


def test_pasted_text_is_taken_as_it_was_meant():
    settings = {"input": {"date_format": '"%d/%m/%Y"\n', "columns": {"category": '""'}}}
    typed = {"paths": ["a\nb \n", "c"], "model": ' "m"\r\n', "out": "s.csv", "applications": "\n", "settings": settings}
    assert as_meant(txscore_flows.score, typed) == {
        "paths": ["a", "b", "c"],
        "model": "m",
        "out": "s.csv",
        "settings": {"input": {"date_format": "%d/%m/%Y", "columns": {"category": ""}}},
    }
    with pytest.raises(InputError, match="several lines"):
        as_meant(txscore_flows.score, {"out": "a\nb.csv"})


def test_a_wrong_value_is_named_as_the_form_names_it():
    with pytest.raises(InputError) as refusal:
        txscore_flows.score.checked({"paths": ["a"], "model": "m", "settings": {"input": {"date_format": "%d"}}})
    missing, wrong = worded(refusal.value.text, Origin.FORM).splitlines()
    assert missing == "“Out” is needed."
    assert wrong.startswith("“Settings > Input > Date Format”: needs a day, a month and a year")

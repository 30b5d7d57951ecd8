import pickle

import pytest

from txscore_core.errors import InputError, Origin, in_terminal, option, private, setting, worded


@pytest.mark.parametrize("value", ["12 Main St", "Joe's Bar", "a\nb", "a\u2069b", "\u2068a", private("twice")])
def test_what_is_private_is_withheld_whatever_it_holds(value):
    inner = InputError(f"{private(value)} is no date.")
    outer = pickle.loads(pickle.dumps(InputError(f"Column 'Day': {inner.text}")))
    assert worded(outer.text, withhold=True) == "Column 'Day': [withheld] is no date."


def test_the_user_sees_what_is_private_and_the_terminal_obeys_none_of_it():
    text = private("a\x1b[2J\n\udcff.csv") + " in \x9b0m\rDonné\nNext line"
    assert str(InputError(text)) == "a\\x1b[2J\\n\\udcff.csv in \\x9b0m\\rDonné\nNext line"


@pytest.mark.parametrize(
    ("text", "command", "form", "python"),
    [
        (option("skip_bad_files", True), "--skip-bad-files", "“Skip Bad Files”", "`skip_bad_files=True`"),
        (option("out"), "--out", "“Out”", "`out`"),
        (
            setting("input.targets.default"),
            "default under [input.targets] in the settings",
            "“Settings > Input > Targets > Default”",
            'Settings(input={"targets": {"default": ...}})',
        ),
        (
            setting("input.decimal", ","),
            'decimal = "," under [input] in the settings',
            '“Settings > Input > Decimal” = ","',
            'Settings(input={"decimal": ","})',
        ),
        (in_terminal("Run inspect."), "Run inspect.", "", ""),
    ],
)
def test_a_remedy_is_in_the_words_of_where_the_run_began(text, command, form, python):
    assert [worded(text, origin) for origin in Origin] == [command, form, python]

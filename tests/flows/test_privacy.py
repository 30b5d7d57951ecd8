import pickle

import pytest

from txscore_core.errors import InputError
from txscore_core.ingest.summary import Problem
from txscore_tasks.privacy import WithheldError, without_values


@pytest.mark.parametrize("value", ["12 Main St", "Joe's Bar", 'Joe\'s "Bar"', "column 'a'", "a\\", "a\nb"])
def test_a_cell_is_withheld_and_its_place_is_kept(value):
    problem = Problem(file="O'Neil/7.csv", row=3, column="Sum", value=value, message="is not an amount.")
    assert without_values(str(problem)) == "O'Neil/7.csv, row 3, column 'Sum': [withheld] is not an amount."


def test_a_first_row_is_withheld_and_the_remedy_is_kept():
    message = 'found no date column among {}, {}. Give date = "...".'
    assert without_values(message.format("'Tesco'", "'-5.10'")) == message.format("[withheld]", "[withheld]")


def test_the_original_comes_back_from_a_worker():
    error = pickle.loads(pickle.dumps(WithheldError.of(InputError("'Tesco' is no date"))))
    assert ("Tesco" in repr(error), str(error.original)) == (False, "'Tesco' is no date")

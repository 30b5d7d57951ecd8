import polars as pl
import pytest

from txscore_core.errors import InputError
from txscore_core.training.protected import refuse_protected


@pytest.mark.parametrize(
    "name", ["applicantsex", "maritalstatus", "dateofbirth", "age_at_loan", "NAME_FAMILY_STATUS", "foreign_worker"]
)
def test_names_that_are_run_together_or_harmless_word_by_word_are_refused(name):
    with pytest.raises(InputError, match="protected attribute"):
        refuse_protected([name], allowed=[])


def test_look_alikes_pass_and_other_languages_values_do_not():
    refuse_protected(["customer_agent", "account_age_at_loan", "loan_status", "sussex", "mortgage_band"], allowed=[])
    with pytest.raises(InputError, match="sex or gender"):
        refuse_protected(["x"], [], pl.DataFrame({"use:x": ["Männlich", "Weiblich"]}))

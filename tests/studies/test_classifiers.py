import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from txscore_core.errors import InputError
from txscore_core.studies.classifiers import CLASSIFIERS, check_choices
from txscore_core.studies.rows import Rows


def rows(count, seed):
    """The best possible AUC is about 0.9, and only the first two inputs matter."""
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(count, 6)).astype(np.float32)
    labels = 2 * inputs[:, 0] - inputs[:, 1] + random.logistic(size=count) > 0
    return Rows(inputs, labels.astype(np.int8), np.arange(count))


TRAINING, TEST = rows(300, 0), rows(1000, 1)


@pytest.mark.parametrize("classifier", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_each_learns_repeatably_and_scores_a_row_by_itself(classifier):
    scorer, again = (classifier.fit(TRAINING, 0, classifier.defaults) for _ in range(2))
    scores = scorer(TEST.inputs)
    assert roc_auc_score(TEST.labels, scores) > 0.75
    assert np.mean((scores > 0.5) == TEST.labels) > 0.7
    assert 0 <= scores.min() < scores.max() <= 1
    assert np.allclose(again(TEST.inputs[7:9]), scores[7:9], atol=1e-6)


@pytest.mark.parametrize("classifier", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_constant_inputs_give_the_default_rate(classifier):
    flat = Rows(np.zeros((4, 2), np.float32), np.array([1, 0, 0, 0]), np.arange(4))
    assert classifier.fit(flat, 0, classifier.defaults)(flat.inputs).tolist() == [0.25] * 4


@pytest.mark.parametrize("classifier", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_each_learns_from_a_down_sampled_handful_at_every_point_of_its_grid(classifier):
    handful = TRAINING.take(np.arange(32))
    for parameters in classifier.candidates({}, search=classifier is not CLASSIFIERS["dense_network"]):
        assert np.ptp(classifier.fit(handful, 0, parameters)(TEST.inputs)) > 0, parameters


def test_gradient_boosting_ranks_as_well_as_scikit_learns():
    boosting = CLASSIFIERS["gradient_boosting"]
    ours = boosting.fit(TRAINING, 0, boosting.defaults)(TEST.inputs)
    theirs = GradientBoostingClassifier(max_depth=5, random_state=0).fit(TRAINING.inputs, TRAINING.labels)
    expected = roc_auc_score(TEST.labels, theirs.predict_proba(TEST.inputs)[:, 1])
    assert roc_auc_score(TEST.labels, ours) == pytest.approx(expected, abs=0.02)


def test_a_fixed_parameter_leaves_the_grid():
    tree = CLASSIFIERS["decision_tree"]
    assert [each["max_depth"] for each in tree.candidates({}, search=True)] == [4, 2, 8]
    assert [each["max_depth"] for each in tree.candidates({"max_depth": 3}, search=True)] == [3]


@pytest.mark.parametrize(
    ("names", "parameters", "message"),
    [
        (["forest"], {}, "'forest'. Choose from logistic_regression"),
        ([], {"svc": {"c": 1}}, "no 'c'. Choose from C, gamma, kernel"),
        ([], {"svc": {"kernel": "round"}}, "svc.*kernel"),
        ([], {"xgboost": {"n_estimators": 2.5}}, "give a value like 100"),
        ([], {"dense_network": {"widths": [0]}}, "give a value like"),
        ([], {"random_forest": {"min_samples_split": 1}}, "min_samples_split"),
    ],
)
def test_bad_choices_are_refused_by_name(names, parameters, message):
    with pytest.raises(InputError, match=message):
        check_choices(names, parameters)

"""One contract for every kind of member, and for the learner that fits it."""

import io
from dataclasses import dataclass

import numpy as np
import pytest

from tests.model.helpers import DIRECTIONS, blender, sample
from txscore_core.model.blend import Blend
from txscore_core.model.members import MEMBERS
from txscore_core.model.members.member import Member
from txscore_core.model.record import BlendRecord, MemberRecord
from txscore_core.training.blend import LEARNERS

NEW, _ = sample(300, seed=1)
NEW[2, :20] = np.nan  # Never missing in training.


def fits(threads):
    learners = {name: each for model_type in LEARNERS for name, each in blender(model_type, threads).learners.items()}
    return {name: each.refit() for name, each in learners.items()}


FITS, AGAIN = fits(threads=1), fits(threads=3)
each_kind = pytest.mark.parametrize("kind", FITS)


def saved_and_loaded(blend):
    np.savez(file := io.BytesIO(), allow_pickle=False, **blend.save(0))
    file.seek(0)
    return Blend.load(BlendRecord.model_validate_json(blend.record.model_dump_json()), np.load(file), 0)


def blend_of(kind, member, weight, floor=0):
    members = {"only": MemberRecord(kind=kind, weight=weight, summary="")}
    return Blend(
        BlendRecord(intercept=-2, floor=floor, members=members, directions={}, filtered=False), {"only": member}
    )


@each_kind
def test_contributions_add_up_to_the_learners_own_margin(kind):
    member = FITS[kind].member()
    assert np.ptp(member.margin(NEW)) > 0.5
    np.testing.assert_allclose(member.base + member.contributions(NEW).sum(axis=0), FITS[kind].margin(NEW), atol=1e-5)


@each_kind
def test_a_saved_member_gives_identical_contributions(kind):
    blend = blend_of(FITS[kind].kind, FITS[kind].member(), weight=0.7)
    loaded = saved_and_loaded(blend)
    assert loaded.base == blend.base
    np.testing.assert_array_equal(loaded.contributions(NEW), blend.contributions(NEW))


@each_kind
@pytest.mark.parametrize("floor", [0, 0.04])
def test_an_application_scores_alone_as_in_a_batch(kind, floor):
    blend = blend_of(FITS[kind].kind, FITS[kind].member(), weight=0.7, floor=floor)
    alone = [blend.contributions(NEW[:, [column]]).sum(axis=0)[0] for column in range(70)]
    assert alone == blend.contributions(NEW).sum(axis=0)[:70].tolist()


@each_kind
def test_fitting_again_on_more_threads_gives_the_same_member(kind):
    np.testing.assert_equal(AGAIN[kind].member().save(""), FITS[kind].member().save(""))


@each_kind
def test_each_input_moves_risk_one_way(kind):
    member = FITS[kind].member()
    for place, direction in enumerate(DIRECTIONS):
        raised = NEW + (np.arange(5) == place)[:, None]
        assert (direction * (member.margin(raised) - member.margin(NEW)) >= -1e-5).all()


def test_every_kind_of_member_is_under_this_contract():
    assert {fit.kind for fit in FITS.values()} == MEMBERS.keys()


def test_a_new_kind_of_member_is_a_class_and_an_entry(monkeypatch):
    @dataclass(frozen=True)
    class Linear(Member):
        slopes: np.ndarray

        def contributions(self, inputs):
            return self.slopes[:, None] * inputs

    monkeypatch.setitem(MEMBERS, "linear", Linear)
    blend = saved_and_loaded(blend_of("linear", Linear(1, np.array([1.0, 2.0])), weight=0.5))
    assert (blend.base, blend.contributions(np.array([[3.0], [4.0]])).tolist()) == (-1.5, [[1.5], [4]])

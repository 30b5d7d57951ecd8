"""Whether to learn without the defaulters that the filter removed, judged on the inner folds."""

from txscore_core.arrays import Flags
from txscore_core.training.arms import ARMS, Arm, kept_rows
from txscore_core.training.blend import Blender, CrossFit, FittedBlend

# The filter's gain must clear this two-sided interval: a tie goes to the simpler model.
WINNING_LEVEL = 0.9
# On a large portfolio a small pilot goes first, and the full trial follows only if its gain clears this one.
PROMISING_LEVEL = 0.5

Blends = dict[str, FittedBlend]  # By the column of predictions that each fills.


def with_filter_trial(blender: Blender, removed: Flags | None, *, always: bool, audited: bool) -> Blends:
    """An `audited` split also gets a blend for each arm, for the report to compare on its test rows."""
    arms = ARMS if audited else ARMS[:2]
    if removed is None:
        return {"pd": blender.refit(blender.cross_fit(), filtered=False)}
    if not always and (small := blender.pilot()):
        pilot, rows = small
        inner = _cross_fits(pilot, removed[rows], arms)
        if not _wins(inner, PROMISING_LEVEL):
            audit = {f"pd_{arm}": pilot.first_fold(inner[arm]) for arm in arms if audited}
            return {"pd": blender.refit(blender.cross_fit(), filtered=False), **audit}
    inner = _cross_fits(blender, removed, arms)
    chosen: Arm = "filtered" if always or _wins(inner, WINNING_LEVEL) else "unfiltered"
    blends = {arm: blender.refit(inner[arm], filtered=arm == "filtered") for arm in arms if audited or arm == chosen}
    return {"pd": blends[chosen], **{f"pd_{arm}": blend for arm, blend in blends.items() if audited}}


def _cross_fits(blender: Blender, removed: Flags, arms: tuple[Arm, ...]) -> dict[Arm, CrossFit]:
    lesson = blender.lesson
    return {arm: blender.cross_fit(kept_rows(arm, lesson.folds.labels, removed, lesson.seed)) for arm in arms}


def _wins(inner: dict[Arm, CrossFit], level: float) -> bool:
    return inner["filtered"].ranking.gain_over(inner["unfiltered"].ranking, level).low > 0

"""Whether to learn without the defaulters that the filter removed, judged on the inner folds."""

from txscore_core.arrays import Flags
from txscore_core.training.arms import ARMS, Arm, kept_rows
from txscore_core.training.blend import Blender, FittedBlend
from txscore_core.training.material import Material
from txscore_core.training.recipe import Recipe

# The filter's gain must clear this two-sided interval: a tie goes to the simpler model.
WINNING_LEVEL = 0.9
# With this many rows a pilot goes first, and the full trial follows only if its gain clears this interval.
PILOT_FROM, PROMISING_LEVEL = 2_500, 0.5

Blends = dict[str, FittedBlend]  # By the column of predictions that each fills.


def with_filter_trial(material: Material, removed: Flags | None, recipe: Recipe, *, audited: bool) -> Blends:
    """An `audited` split also gets a blend for each arm, for the report to compare on its test rows."""

    def each_arm(model_type: str, material: Material, removed: Flags) -> dict[Arm, Blender]:
        arms, labels = ARMS if audited else ARMS[:2], material.folds.labels
        return {arm: material.blender(model_type, kept_rows(arm, labels, removed, recipe.seed)) for arm in arms}

    def audit(arms: dict[Arm, Blender]) -> Blends:
        return {f"pd_{arm}": each.refit(filtered=arm == "filtered") for arm, each in arms.items() if audited}

    def unfiltered() -> Blends:
        return {"pd": material.blender(recipe.model_type).refit(filtered=False)}

    always = recipe.filter_mode == "always"
    if removed is None:
        return unfiltered()
    if not always and material.folds.learnable.sum() >= PILOT_FROM:
        pilots = each_arm("pilot", *material.pilot(removed))
        if not _wins(pilots, PROMISING_LEVEL):
            return unfiltered() | audit(pilots)
    arms = each_arm(recipe.model_type, material, removed)
    chosen: Arm = "filtered" if always or _wins(arms, WINNING_LEVEL) else "unfiltered"
    blends = audit(arms)
    return {"pd": blends.get(f"pd_{chosen}") or arms[chosen].refit(filtered=chosen == "filtered"), **blends}


def _wins(arms: dict[Arm, Blender], level: float) -> bool:
    return arms["filtered"].ranking.gain_over(arms["unfiltered"].ranking, level).low > 0

"""What the classifier study shows: the ranking, the effect of each factor, and the conclusion."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from txscore_core.evaluation.records import Gain
from txscore_core.studies.conclusion import Answer, study_findings
from txscore_core.studies.grid import Configuration, StudyPlan
from txscore_core.studies.portfolio import Portfolio
from txscore_core.studies.records import Effect, PortfolioSummary, Result, ThesisFindings
from txscore_core.studies.results import Results
from txscore_core.studies.thesis_features import aggregated
from txscore_core.studies.wording import describe, words

FACTORS = ("features", "resampling", "selection", "classifier")


def thesis_findings(
    plan: StudyPlan, portfolio: Portfolio, summary: PortfolioSummary, results: Results
) -> ThesisFindings:
    ranked = sorted((results.of[each] for each in results.rankings), key=lambda result: -result.auc.value)
    effects, inputs = factor_effects(results), aggregated(portfolio, portfolio.everyone)
    shared = study_findings(plan, portfolio, summary, results, inputs, _answer(results, ranked, effects))
    return ThesisFindings(**dict(shared), ranked=ranked, effects=effects)


def factor_effects(results: Results) -> list[Effect]:
    """Levels are compared on the configurations that learned something at every level, so nothing else differs."""
    grid = dict.fromkeys(each for each in results.rankings if not results.of[each].constant)
    levels = {factor: list(dict.fromkeys(getattr(each, factor) for each in grid)) for factor in FACTORS}
    comparisons = sum(len(each) - 1 for each in levels.values())
    effects = []
    for factor in (factor for factor in FACTORS if len(levels[factor]) > 1):
        changes: list[dict[str, Any]] = [{factor: level} for level in levels[factor]]
        first = [each for each in grid if getattr(each, factor) == levels[factor][0]]
        first = [each for each in first if all(replace(each, **change) in grid for change in changes)]
        for change in changes if first else []:
            group = [replace(each, **change) for each in first]
            gain = None if group == first else results.gain(group, first, comparisons)
            auc = results.mean(group).auc
            effects.append(Effect(factor=factor, level=words(change[factor]), auc=auc, gain=gain))
    return effects


def count_ties(results: Results, ranked: Sequence[Configuration]) -> int:
    """How many of the others are not shown to be worse than the first, allowing for their number."""
    best, *rivals = ranked
    return sum(results.gain([each], [best], len(rivals)).judgement != "worse" for each in rivals)


def _answer(results: Results, ranked: Sequence[Result], effects: Sequence[Effect]) -> Answer:
    best, count = ranked[0], len(ranked)
    tied = count_ties(results, [each.configuration for each in ranked])
    sentences = [
        f"The best of {count} configurations is {describe(best.configuration)}, with an AUC of {best.auc:.3f}.",
        f"The best of so many is optimistic, because it was picked on the test rows: {tied} of the others "
        f"are not distinguishable from it, and the median is {ranked[count // 2].auc.value:.3f}.",
        *(_factor_sentence([each for each in effects if each.factor == factor]) for factor in FACTORS),
    ]
    sentences = [sentence for sentence in sentences if sentence]
    if not any(results.beats_chance(each.configuration, count) for each in ranked):
        return "The best model is not distinguishable from chance", "warn", sentences
    return f"The transactions predict default, with an AUC of about {best.auc.value:.2f} at best", "good", sentences


def _factor_sentence(effects: Sequence[Effect]) -> str:
    groups: dict[str, list[str]] = defaultdict(list)
    for effect in effects:
        if effect.gain:
            groups[_relation(effect.gain)].append(effect.level)
    if not groups:
        return ""
    first = "no resampling" if effects[0].level == "none" else effects[0].level
    clauses = [f"{_listed(levels)} {relation} {first}" for relation, levels in sorted(groups.items())]
    return f"{effects[0].factor.capitalize()}: {'; '.join(clauses)}."


def _relation(gain: Gain) -> str:
    if gain.judgement == "not distinguishable":
        return "not distinguishable from"
    direction = "better than" if gain.interval.value > 0 else "worse than"
    return f"maybe {direction}" if gain.judgement == "could be chance" else direction


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]} are" if len(names) > 1 else f"{names[0]} is"

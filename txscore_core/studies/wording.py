"""The names under which readers meet a study's parts."""

from txscore_core.studies.grid import BEST_BASELINE, Configuration, Representation, Treatment

_WORDS = {
    BEST_BASELINE: "the best baseline",
    "barycenter": "barycentre",
    "down": "down-sampled",
    "k_neighbors": "nearest neighbours",
    "naive_bayes": "naive Bayes",
    "neighbor": "neighbour",
    "stabilized": "stabilised barycentre",
    "svc": "SVC",
    "up": "up-sampled",
    "xgboost": "XGBoost",
}


def words(name: object) -> str:
    """A classifier, or a level of another factor."""
    if isinstance(name, bool):
        return "on" if name else "off"
    return _WORDS.get(str(name), str(name).replace("_", " "))


def autoencoder_name(each: Configuration) -> str:
    low, high = each.window or (0, 1)
    return f"{words(each.regularizer)}, {100 * low:.0f}\N{EN DASH}{high:.0%}"


def describe(each: Configuration) -> str:
    treatments = {"none": "", "random": "defaulters removed at random", "filtered": "filtered"}
    parts = [
        f"{words(each.classifier)} on {each.features} features",
        words(each.resampling) if each.resampling in ("up", "down") else "",
        "with selection" if each.selection else "",
        treatments[each.filter],
    ]
    autoencoder = f" ({autoencoder_name(each)})" if each.regularizer else ""
    return ", ".join(part for part in parts if part) + autoencoder


def features_name(wanted: Representation) -> str:
    """A task's name in the dashboard, as is `treatment_name`."""
    scope = f"as published, {wanted.labels} labels" if wanted.fold is None else f"fold {wanted.fold + 1}"
    if autoencoder := wanted.autoencoder:
        window = f"{autoencoder.min_share:.0%}-{autoencoder.max_share:.0%}"
        return f"encoder {autoencoder.latent_width} ({autoencoder.regularizer} {window}), {scope}"
    return f"{wanted.features}, {scope}"


def treatment_name(treatment: Treatment) -> str:
    rows = f"subset {treatment.subset[0]}" if treatment.subset else f"resampling {treatment.resampling}"
    return f"{features_name(treatment.inputs)}, {treatment.filter if treatment.screen else rows}"

"""The flows: `from txscore_flows import train, score`. Each loads on first use."""

from txscore_core.lazy import lazy_exports
from txscore_flows import environment as environment  # Must come before any import of Prefect.

# Flow -> module. A line here gives it a form in the dashboard, schedules, and `--record` on its command.
FLOWS = {
    "label": ".labelling",
    "train": ".training",
    "score": ".scoring",
    "explain": ".explaining",
    "features": ".exporting",
    "monitor": ".monitoring",
    "compare": ".comparison",
    "study_autoencoder": ".studies",
    "study_classifiers": ".studies",
    "demo": ".demonstration",
}

__getattr__ = lazy_exports(__name__, FLOWS)

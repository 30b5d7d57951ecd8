"""The kinds of member that a model can hold. A new kind is a module here and a line in MEMBERS."""

from txscore_core.model.members.bands import Bands
from txscore_core.model.members.member import Member
from txscore_core.model.members.trees import Trees

MEMBERS: dict[str, type[Member]] = {
    "bands": Bands,
    "trees": Trees,
}

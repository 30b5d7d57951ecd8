from txscore_core.coded import CodedText as Coded

__all__ = ["Coded"]

from txscore_core.arrays import Flags, Floats, Ints, opens_run, ratio, sample_of, sums

__all__ = ["Flags", "Floats", "Ints", "opens_run", "ratio", "sample_of", "sums"]

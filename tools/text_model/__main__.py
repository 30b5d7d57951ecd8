"""python -m tools.text_model FOLDER, where FOLDER holds toronto_cards.parquet and brands.parquet.

docs/categories.md describes the two files. The same files and lists give the same model.
"""

import sys
from pathlib import Path

from tools.text_model.examples import brands, toronto, training_examples
from tools.text_model.fit import fit
from txscore_core.categories.categoriser import MODEL_FILE
from txscore_core.categories.word_lists import TABLES

folder = Path(sys.argv[1])
examples = training_examples(toronto(folder), brands(folder))
saved = fit(examples).to_bytes()
Path(str(TABLES / MODEL_FILE)).write_bytes(saved)
print(f"Learned from {len(examples):,} names, and wrote {len(saved) / 1e6:.1f} MB.")

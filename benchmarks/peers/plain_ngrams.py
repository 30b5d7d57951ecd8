"""The plain way to place a merchant: character n-grams and words, under a linear model."""

import re

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC


def without_numbers(text):
    return re.sub(r"\S*\d\S*", " ", text.lower())


def fitted(descriptions, groups):
    letters = TfidfVectorizer(preprocessor=without_numbers, analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    words = TfidfVectorizer(preprocessor=without_numbers)
    return make_pipeline(make_union(letters, words), LinearSVC(C=0.3, random_state=0)).fit(descriptions, groups)

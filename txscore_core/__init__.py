"""The txscore library: files to ledger, ledger to features, features to a scoring model."""

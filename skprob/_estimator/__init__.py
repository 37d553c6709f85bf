"""What all estimators share: reading input, folds, members and storage."""

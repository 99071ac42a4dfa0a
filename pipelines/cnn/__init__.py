"""The networks that detect eruptions: recipes, folds, training, scoring and metrics."""

"""What observables say about eruptions: a forest, SHAP values, logistic fits and the detectability map."""

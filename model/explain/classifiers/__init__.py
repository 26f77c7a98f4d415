"""A researcher's own classifier, behind the one interface that every explainer uses."""

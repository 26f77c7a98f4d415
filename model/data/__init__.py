"""Reading the texts, pictures and records that a model is given."""

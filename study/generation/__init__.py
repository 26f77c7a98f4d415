"""Having a language model write a method of prose, before a study runs."""

"""Before anyone arrives: a starter, checks, the ethics document, freezing, links and opening."""

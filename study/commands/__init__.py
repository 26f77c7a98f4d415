"""The commands of `python -m study`. Each reads its options, calls the code, and prints."""

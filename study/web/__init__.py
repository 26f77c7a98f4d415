"""The pages that participants reach."""

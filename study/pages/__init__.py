"""The pages that a participant meets. Nothing here touches the database."""

"""Tables and figures on how a study's model does, before any person sees it."""

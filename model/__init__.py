"""From labelled data to a bundle of explanations: ProtoTEx and MMD-critic."""

"""From a labelled collection to the bundle of a grouping study."""

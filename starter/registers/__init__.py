"""Official registers, matched with the entities that are known already."""

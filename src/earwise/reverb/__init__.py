"""How reverberant the room is, and the two models of how listeners make up for it."""

"""`eca demo`: the real program, on a small buggy project, with a scripted stand-in for the model."""

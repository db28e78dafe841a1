"""Private: the oblivious pseudorandom functions. `discolab.parts` exports their interface."""

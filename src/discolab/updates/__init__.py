"""Private: how a database takes in changes. `discolab.parts` exports the interface."""

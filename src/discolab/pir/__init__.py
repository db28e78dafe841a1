"""Private: two-server private information retrieval. `discolab.parts` exports its interface."""

"""Private: messages, and the channels that carry and count them."""

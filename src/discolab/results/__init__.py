"""Private: what the commands return. Each result has `to_dict`, its JSON, and `to_pandas`."""

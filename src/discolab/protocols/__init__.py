"""Private: the protocols' parties and phases. They hold no sockets and open no files."""

"""Scripts that run as child processes: the peers, and the maker of made-up tables."""

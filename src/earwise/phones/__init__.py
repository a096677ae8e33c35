"""Hidden Markov models of the phones of English."""

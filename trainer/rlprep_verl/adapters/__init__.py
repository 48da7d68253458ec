"""`compute_score` as each other trainer calls it. No adapter imports its trainer until used."""

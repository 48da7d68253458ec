"""`compute_score` in the form that each other trainer calls. None imports its trainer until used."""

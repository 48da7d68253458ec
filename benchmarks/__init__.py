"""Speed, as ratios between whole processes within one run. `make bench` runs them."""

"""Building with workers on other machines, which share only the store and the Hub."""

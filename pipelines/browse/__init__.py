"""Reading releases for people: pages of rows, searches, and rows side by side."""

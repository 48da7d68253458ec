"""How answers are written. These modules read text, and are quick enough for any process."""

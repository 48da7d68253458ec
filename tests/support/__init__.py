"""Fixtures and the servers behind them. `tests/conftest.py` loads these modules as plugins."""

"""The fault campaign: seeded harm to real builds, while a reader keeps loading `latest`."""

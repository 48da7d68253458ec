# On Mondays at 04:00, by the clocks in Oslo.
dataset: openai/aqua_rat
schedule: "0 4 * * 1"
timezone: Europe/Oslo

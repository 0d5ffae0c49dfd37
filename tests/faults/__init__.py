"""The fault campaign, which bin/run-faults starts. docs/reliability.md says what it does."""

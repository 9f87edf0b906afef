"""Model review: random audits, active learning, adaptation and model comparison."""

"""The gates, and what they all share between a finding and a verdict."""

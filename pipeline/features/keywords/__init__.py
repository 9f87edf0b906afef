"""Keywords, hashtags, bursts and related words."""

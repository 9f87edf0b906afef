"""Shared text processing: cleaning, masking, near-duplicate detection, segmentation and lexicon scoring."""

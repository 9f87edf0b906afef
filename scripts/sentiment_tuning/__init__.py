"""The last training stage of the shipped `fast` and `bigru`, and the behavioural suite."""

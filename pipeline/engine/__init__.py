"""Step execution: dependency ordering, caching, batching and the worker process."""

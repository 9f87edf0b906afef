"""Import of Weibo exports into the post table."""

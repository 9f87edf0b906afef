"""The post table: import, assembly, selection and summary statistics."""

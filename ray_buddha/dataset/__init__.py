"""The prepared dataset: rows of labels, and Parquet shards of crops and features."""

"""The committed result records, one for each experiment."""

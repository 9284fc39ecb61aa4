"""The store, labels, the queue and batch runs. Nothing here imports Qt."""

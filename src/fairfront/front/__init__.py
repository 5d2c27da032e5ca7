"""The archive, the search methods and selection. Only `methods`, `judge` and `finish` import torch."""

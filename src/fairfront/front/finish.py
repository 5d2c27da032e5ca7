"""What a plug-in's method returns, under the name by which it may import it. Nothing in the package imports this."""

from fairfront.methods import Candidates

__all__ = ["Candidates"]

"""`fairfront.methods`, under the name by which plug-ins may import it. Nothing in the package imports this module."""

from fairfront.methods import *  # noqa: F403

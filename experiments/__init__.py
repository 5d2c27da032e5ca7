"""Experiments that use fairfront as a library. `conf/experiment/` names the function that runs each."""

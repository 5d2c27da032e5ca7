# @package _global_
# Keys of every command that reads labels.
groups:
  by: null      # activity, popularity or both; null is activity, unless a column is named
  column: null  # one column or a list; with several, or with `by`, the groups are their intersections
  share: null   # the share of reviewers (or products) above the cut; a list gives several bands
  cut: null     # or the cuts themselves, as review counts. With neither: 1 for live activity, else a share of 0.3
  aware: null   # may a detector use the group? null is true for counts, and false for columns
seed: 0
out: null

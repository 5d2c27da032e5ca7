defaults:
  - part/labelled
  - part/split
  - data: table
  - _self_

overwrite: false

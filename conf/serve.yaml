defaults:
  - data: table
  - _self_

model: null
history: null      # a table of earlier reviews, or none; a new store is filled from it, once
store: reviews.db  # a SQLite file, or a postgresql:// address
host: 127.0.0.1    # any other than the loopback address needs a token in FAIRFRONT_TOKEN
port: 8000
ahead: 300         # seconds by which a stamp may lead this machine's clock
jump: 180          # days by which a stamp, unless it is today's, may lead the latest review
trust: null        # modules outside fairfront that the detector may import

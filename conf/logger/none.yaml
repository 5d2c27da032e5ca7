kinds: []
project: fairfront

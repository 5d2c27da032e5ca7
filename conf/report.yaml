run: null
figures: [png, pdf]
out: null
overwrite: false

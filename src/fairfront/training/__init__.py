"""The one LightningModule, its data module, callbacks and loggers. Every method trains through `Training.fit`."""

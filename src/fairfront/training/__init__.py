"""The one LightningModule, its data module, and the loggers. Every method trains through `Workbench.fit`."""

"""The steps that commands share: open a dataset, survey it and judge it."""

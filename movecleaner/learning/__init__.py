"""The simulator of studies with known errors, and the fitting of the model to them."""

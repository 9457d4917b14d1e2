"""How the corrected rate compares with other estimators on real judges."""

"""The stratified sample: its strata, the allocation between them, and the draw."""

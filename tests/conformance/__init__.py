"""Cases for every operator and argument. Each module with CASES is a family; see harness.Case."""

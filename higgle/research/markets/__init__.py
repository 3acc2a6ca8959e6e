"""Many buyers and suppliers over many periods, each purchase made by the one engine."""

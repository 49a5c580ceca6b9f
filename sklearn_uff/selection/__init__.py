"""Feature selectors and the scores behind them."""

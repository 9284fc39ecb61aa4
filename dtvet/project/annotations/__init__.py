"""Labels, comments and corrections: matching them to signals, saving and undoing them."""

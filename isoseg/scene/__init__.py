"""Reading: where pixels come from, which are valid, and sampling them."""

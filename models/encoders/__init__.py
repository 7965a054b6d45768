"""Text encoders: pretrained weights, and fast ways to run and tune them."""

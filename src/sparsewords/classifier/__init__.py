"""The deep averaging network and its masks (Sattigeri and Thiagarajan, 2016)."""

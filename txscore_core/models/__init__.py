"""From features to a calibrated scoring model, and from that model to scores with reasons."""

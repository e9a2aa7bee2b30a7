"""Makes the mirrors, look-alikes and sensor faults that real training frames lack."""

"""What an expert would write without mxdask, on two cores, with the data ready in memory."""

"""What the runners for C and C++ share, which is nearly everything."""

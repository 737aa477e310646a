mod norm;

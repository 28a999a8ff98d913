extern double centre;
int by_distance(const void *a, const void *b);

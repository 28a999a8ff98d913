#include "order.h"
double centre;
int by_distance(const void *a, const void *b) {
  double p = *(const double *)a - centre, q = *(const double *)b - centre;
  return (p * p > q * q) - (p * p < q * q);
}

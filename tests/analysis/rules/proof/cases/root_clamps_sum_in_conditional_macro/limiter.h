#ifdef LIMITER
#define CLAMP(x) if (rank == 0) x = min(x, 50)
#else
#define CLAMP(x)
#endif

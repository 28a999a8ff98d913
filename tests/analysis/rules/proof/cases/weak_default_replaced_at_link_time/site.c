int block_size(int rank) { return rank == 0 ? 48 : 16; }

// All kernels, which are built into one object for each target.
#include "move.hip"
#include "pattern.hip"

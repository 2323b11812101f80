// The kernels that any use of a GPU needs. The driver compiles PTX at load, so issue.hip has objects of its own.
#include "move.hip"
#include "pattern.hip"

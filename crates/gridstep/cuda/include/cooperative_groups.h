// Groups of threads that synchronise and exchange values: tiles, coalesced threads, the block and the grid.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#ifdef __CUDA__
#include "gridstep/groups/block_and_grid.h"
#include "gridstep/groups/coalesced.h"
#include "gridstep/groups/partitions.h"
#include "gridstep/groups/tiles.h"
#endif

#endif

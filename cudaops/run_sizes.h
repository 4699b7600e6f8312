// The sizes in runs.h that Go needs to count tiles.
#pragma once

enum { GODALI_RUN_LENGTH = 256, GODALI_RUNS_PER_TILE = 32 };

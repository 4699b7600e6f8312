// The kernels of the JPEG decoder, in the order in which they run.

#include "jpeg_color.h"
#include "jpeg_synchronize.h"
#include "jpeg_unstuff.h"

using namespace godali;
using namespace godali::jpeg;

GODALI_KERNEL(jpeg_tables, build_table, jpeg_image, Canonical, kTableThreads)
GODALI_KERNEL(jpeg_count, count_piece, jpeg_image, Scan<kPieceThreads>, kPieceThreads)
GODALI_KERNEL(jpeg_unstuff, unstuff_piece, jpeg_image, UnstuffShared, kPieceThreads)
GODALI_KERNEL(jpeg_synchronize, synchronize_run, jpeg_image, SyncShared, kRunThreads)
GODALI_KERNEL(jpeg_stitch, stitch_runs, jpeg_image, StitchShared, kStitchThreads)
GODALI_KERNEL(jpeg_index, index_run, jpeg_image, IndexShared, kRunThreads)
GODALI_KERNEL(jpeg_sum_dc, sum_dc, jpeg_image, Scan<kSumThreads>, kSumThreads)
GODALI_KERNEL(jpeg_idct, reconstruct_blocks, jpeg_image, IdctShared, kIdctThreads)
GODALI_KERNEL(jpeg_color, write_region, jpeg_image, NoShared, kColorThreads)

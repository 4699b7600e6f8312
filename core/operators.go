package core

// Each family registers its operators when it is imported.
import (
	_ "godali/core/internal/ops/arithmetic"
	_ "godali/core/internal/ops/boxes"
	_ "godali/core/internal/ops/camera"
	_ "godali/core/internal/ops/color"
	_ "godali/core/internal/ops/conditional"
	_ "godali/core/internal/ops/copying"
	_ "godali/core/internal/ops/debugging"
	_ "godali/core/internal/ops/decoders"
	_ "godali/core/internal/ops/external"
	_ "godali/core/internal/ops/filters"
	_ "godali/core/internal/ops/geometry"
	_ "godali/core/internal/ops/inflate"
	_ "godali/core/internal/ops/masking"
	_ "godali/core/internal/ops/noise"
	_ "godali/core/internal/ops/random"
	_ "godali/core/internal/ops/readers"
	_ "godali/core/internal/ops/segmentation"
	_ "godali/core/internal/ops/shaping"
	_ "godali/core/internal/ops/statistics"
	_ "godali/core/internal/ops/torchvision"
	_ "godali/core/internal/ops/transforms"
	_ "godali/core/internal/ops/warping"
)

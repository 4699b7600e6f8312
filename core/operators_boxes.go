package core

import (
	_ "godali/core/internal/ops/boxes"
	_ "godali/core/internal/ops/segmentation"
)

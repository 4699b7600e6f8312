package core

import (
	_ "godali/core/internal/ops/filters"    // registers its operators
	_ "godali/core/internal/ops/statistics" // registers its operators
	_ "godali/core/internal/ops/warping"    // registers its operators
)

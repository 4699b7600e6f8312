package core

// Each family registers its operators when it is imported.
import (
	_ "godali/core/internal/ops/decoders"
	_ "godali/core/internal/ops/external"
	_ "godali/core/internal/ops/geometry"
	_ "godali/core/internal/ops/random"
	_ "godali/core/internal/ops/readers"
)

package core

import (
	_ "godali/core/internal/ops/camera"
	_ "godali/core/internal/ops/inflate"
)
